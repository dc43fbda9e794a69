package plugins

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"weir/core/fault"
	"weir/core/policy"
	"weir/sdk"
	"weir/sdk/abi"
)

const maxParams = 64

var (
	kinds = map[abi.Kind]policy.Kind{
		abi.KindPartitioner: policy.KindPartitioner,
		abi.KindFlush:       policy.KindFlush,
		abi.KindRetention:   policy.KindRetention,
	}
	paramName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
)

// checkDescription refuses what no SDK would say of a working plugin.
func checkDescription(d sdk.Description) error {
	if _, known := kinds[d.Kind]; !known {
		return fmt.Errorf("it is no partitioner, flush policy or retention policy (its kind is %d)", d.Kind)
	}
	if len(d.Params) > maxParams {
		return fmt.Errorf("it declares %d parameters, and the limit is %d", len(d.Params), maxParams)
	}
	for i, param := range d.Params {
		if !paramName.MatchString(param.Name) {
			return fmt.Errorf("its parameter %.80q needs a name of up to 64 letters, digits, '.', '_' and '-'", param.Name)
		}
		if d.Find(param.Name) != i {
			return fmt.Errorf("it declares the parameter %s twice", param.Name)
		}
	}
	return nil
}

func infoOf(d sdk.Description) policy.Info {
	info := policy.Info{Kind: kinds[d.Kind]}
	if info.Kind == policy.KindPartitioner {
		info.DerivesKey, info.WantsHomes = d.DerivesKey, d.WantsHomes
	}
	for _, param := range d.Params {
		info.Params = append(info.Params, policy.Param{
			Name:    param.Name,
			Type:    strings.TrimSuffix(fmt.Sprintf("%T", param.Default), "64"),
			Default: excerpt(fmt.Sprint(param.Default)),
			Doc:     excerpt(param.Doc),
		})
	}
	return info
}

// parseParams returns a typed value for every declared parameter.
func parseParams(d sdk.Description, given policy.Params) (sdk.Values, error) {
	values := sdk.Values{}
	for _, param := range d.Params {
		values[param.Name] = param.Default
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		byDefault, declared := values[name]
		if !declared {
			return nil, fault.About(unknownParam(name, values), name)
		}
		value, err := parseLike(byDefault, given[name])
		if err != nil {
			return nil, fault.About(fmt.Errorf("its parameter %s %w, not %.80q", name, err, given[name]), name)
		}
		values[name] = value
	}
	return values, nil
}

func unknownParam(name string, declared sdk.Values) error {
	if len(declared) == 0 {
		return fmt.Errorf("it has no parameters, so remove %.80q", name)
	}
	return fmt.Errorf("it has no parameter %.80q, only %s", name, strings.Join(slices.Sorted(maps.Keys(declared)), ", "))
}

// parseLike reads text as a value of the same type as example.
func parseLike(example any, text string) (any, error) {
	switch example.(type) {
	case int64:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number, nil
		}
		return nil, errors.New("must be a whole number")
	case float64:
		if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			return number, nil
		}
		return nil, errors.New("must be a finite number")
	case bool:
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return lower == "true", nil
		}
		return nil, errors.New("must be true or false")
	}
	return text, nil
}
