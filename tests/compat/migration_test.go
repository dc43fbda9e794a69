//go:build compat

package compat

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
	"weir/tests/harness/order"
)

// TestMigration follows docs/migration.md, and takes MirrorMaker's settings and the weir commands from that page.
func TestMigration(t *testing.T) {
	t.Parallel()
	manual := readFile(t, "../../docs/migration.md")
	mirrorMaker, err := connectJars()
	harness.Must(t, err)
	kafka, weir := harness.At(t, startKafka(t).Addr), harness.Start(t)
	kafka.CreateTopic("orders", 4, "retention.ms=7200000")
	deleteSomeRecords(t, kafka)
	// The two make the same records. One follows the group, and the other the copy.
	var billed, copied order.Checker
	sendTo := func(addr string) {
		keys := order.Keys("order", 200)
		copied.Rounds(keys, 2)
		send(t, addr, "orders", billed.Rounds(keys, 2))
	}
	sendTo(kafka.Addr)
	bill(t, kafka.Addr, &billed)

	settings := regexp.MustCompile("(?s)```properties\n(.*?)```").FindStringSubmatch(manual)[1]
	settings = strings.NewReplacer("kafka.example.com:9092", kafka.Addr, "weir.example.com:9092", weir.Addr).Replace(settings)
	mirror := launch(t, mirrorMaker.Tool(t.Context(), "org.apache.kafka.connect.mirror.MirrorMaker", harness.TempFile(t, "mm2.properties", settings)))
	allCopied := func() bool { return endSum(t, weir.Endpoint, "orders") >= int64(copied.Made()) }
	mirror.await("the old records to be copied", allCopied)
	sendTo(kafka.Addr)
	bill(t, kafka.Addr, &billed)
	mirror.await("the last records to be copied", allCopied)
	mirror.await("the group's lag on Weir to be 0", func() bool { return caughtUp(t, weir.Endpoint, "billing", "orders") })
	mirror.end(syscall.SIGTERM)

	checkCopy(t, weir.Endpoint, "orders", &copied)
	retention, err := franzgo.Driver.Admin.Get(harness.Context(t), driver.Topic{Addr: weir.Addr, Name: "orders"}, "retention.ms")
	if retention != "7200000" {
		t.Errorf("the copy's retention.ms is %q: %v", retention, err)
	}
	sendTo(weir.Addr)
	bill(t, weir.Addr, &billed)

	for _, command := range regexp.MustCompile(`(?m)^ +weir (topic .*)$`).FindAllStringSubmatch(manual, -1) {
		if output, err := harness.Run(t, t.TempDir(), append(strings.Fields(command[1]), "--admin", weir.Admin)...); err != nil {
			t.Fatalf("weir %s: %v\n%s", command[1], err, output)
		}
	}
	if _, ends := weir.Bounds("orders"); len(ends) != 8 {
		t.Errorf("the manual's commands left %d partitions, want 8", len(ends))
	}
	sendTo(weir.Addr)
	bill(t, weir.Addr, &billed)
}

// deleteSomeRecords makes the offsets on Kafka differ from those of the copy.
func deleteSomeRecords(t *testing.T, kafka harness.Endpoint) {
	t.Helper()
	send(t, kafka.Addr, "orders", new(order.Checker).Rounds(order.Keys("deleted", 100), 1))
	var upTo kadm.Offsets
	_, ends := kafka.Bounds("orders")
	for partition, end := range ends {
		upTo.AddOffset("orders", int32(partition), end, -1)
	}
	deleted, err := kafka.Kadm().DeleteRecords(harness.Context(t), upTo)
	harness.Must(t, err)
	harness.Must(t, deleted.Error())
}

// bill has the group read the records that it has not yet, and no others.
func bill(t *testing.T, addr string, checker *order.Checker) {
	t.Helper()
	err := franzgo.Driver.Consume(harness.Context(t), driver.ConsumeJob{
		Topic: driver.Topic{Addr: addr, Name: "orders"},
		Group: "billing",
		Count: checker.Report().Lost,
		Each:  func(p driver.Placed) { checker.See(p.Record) },
	})
	if report := checker.Report(); err != nil || !report.Clean() {
		t.Fatalf("of %d records: %v; error: %v", checker.Made(), report, err)
	}
}
