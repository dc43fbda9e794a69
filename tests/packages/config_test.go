package packages

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"weir/tests/harness"
)

func TestConfigCheckJudgesAsAStartWouldAndWritesNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	write := func(text string) { harness.Must(t, os.WriteFile(filepath.Join(sh.dir, "b.toml"), []byte(text), 0o600)) }
	sh.fails(1, "config check b.toml", "b.toml")
	write("[defaults]\nretention.sm = 1")
	sh.fails(1, "config check b.toml", "b.toml:2:")
	write("[topics.orders]\npartitioner = 'absent'")
	sh.fails(1, "config check b.toml", "absent")
	write("admin = '0.0.0.0:9644'")
	sh.fails(1, "config check b.toml", "--allow-anonymous")
	sh.run("config check b.toml --allow-anonymous")
	write("plugin-dir = 'plugins.d'\n[topics.orders]\npartitioner = 'sticky'")
	checked := decoded[struct{ Kafka, Topics []string }](sh, "config check b.toml --listen 127.0.0.1:1")
	if !slices.Equal(checked.Kafka, []string{"127.0.0.1:1"}) || !slices.Equal(checked.Topics, []string{"orders"}) {
		t.Errorf("got %+v", checked)
	}
	if files, err := os.ReadDir(sh.dir); len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}
