package admin

import (
	"context"
	"net/http"
	"net/url"

	"weir/core/broker"
	"weir/core/policy"
)

func pluginPath(name string) string { return "/plugins/" + url.PathEscape(name) }

// Plugins lists the bundled policies, and every stored version of every plugin.
func (c Client) Plugins(ctx context.Context) (all []broker.PluginListing, err error) {
	err = c.call(ctx, http.MethodGet, "/plugins", nil, &all)
	return all, err
}

// PluginLog returns the lines of a plugin that the broker still has.
func (c Client) PluginLog(ctx context.Context, name string) (lines []policy.LogLine, err error) {
	err = c.call(ctx, http.MethodGet, pluginPath(name)+"/log", nil, &lines)
	return lines, err
}

// RollBackPlugin makes the version whose hash starts with prefix current, or the one before if that is empty.
func (c Client) RollBackPlugin(ctx context.Context, name, prefix string) (current Plugin, err error) {
	err = c.call(ctx, http.MethodPost, pluginPath(name)+"/rollback?hash="+url.QueryEscape(prefix), nil, &current)
	return current, err
}

// RemovePlugin deletes the version whose hash starts with prefix, or the whole plugin if that is empty.
func (c Client) RemovePlugin(ctx context.Context, name, prefix string) (removal Removal, err error) {
	err = c.call(ctx, http.MethodDelete, pluginPath(name)+"?hash="+url.QueryEscape(prefix), nil, &removal)
	return removal, err
}

// FlushState returns what a topic has appended since its last sync.
func (c Client) FlushState(ctx context.Context, topic string) (state broker.FlushState, err error) {
	err = c.call(ctx, http.MethodGet, "/topics/"+url.PathEscape(topic)+"/flush", nil, &state)
	return state, err
}
