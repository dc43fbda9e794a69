package cli

import (
	"weir/config"
)

type checkedConfig struct {
	File      string   `json:"file"`
	DataDir   string   `json:"data_dir"`
	PluginDir string   `json:"plugin_dir,omitempty"`
	Kafka     []string `json:"kafka"`
	Admin     string   `json:"admin"`
	Topics    []string `json:"topics"`
}

// ShowConfig says what a broker would do with a sound configuration file.
func (o Output) ShowConfig(path string, c *config.Config) error {
	checked := checkedConfig{File: path, DataDir: c.DataDir, PluginDir: c.PluginDir, Admin: c.Admin, Topics: []string{}}
	for _, listener := range c.Listeners {
		checked.Kafka = append(checked.Kafka, listener.Listen)
	}
	for _, topic := range c.Topics.Topics {
		checked.Topics = append(checked.Topics, topic.Name)
	}
	return o.Print(checked, func(page *Page) {
		page.Line("%s is valid.", path)
		page.Gap()
		table := Table{{"Kafka:", listed(checked.Kafka, ", ", true)}, {"HTTP:", c.Admin}, {"Data:", c.DataDir}}
		if c.PluginDir != "" {
			table.Row("Plugins:", c.PluginDir)
		}
		if len(checked.Topics) > 0 {
			table.Row("Topics:", listed(checked.Topics, ", ", false))
		}
		page.Table(table)
	})
}
