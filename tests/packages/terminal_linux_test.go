package packages

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"weir/tests/harness"
)

func TestATerminalGetsNoRawBytes(t *testing.T) {
	broker, sh := start(t)
	broker.CreateTopic("t", 1)
	sh.given("\x1b[2J\xffé\nend").run("produce t --whole --key", "\a")

	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Must(t, err)
	defer screen.Close()
	harness.Must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	harness.Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Must(t, err)
	defer terminal.Close()

	backup := sh.with("--admin", broker.Admin).command("backup -")
	backup.Stdout = terminal
	if err := backup.Run(); backup.ProcessState.ExitCode() != 2 {
		t.Errorf("a backup to the terminal ended with %v", err)
	}
	consume := sh.command("consume t -e -K :")
	consume.Stdout = terminal
	harness.Must(t, consume.Run())
	if line, err := bufio.NewReader(screen).ReadString('\n'); line != `\a:\x1b[2J\xffé\nend`+"\r\n" {
		t.Errorf("the terminal got %q, %v", line, err)
	}
}
