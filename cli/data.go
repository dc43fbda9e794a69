package cli

import (
	"errors"
	"fmt"
	"os"

	"weir/core/broker"
	"weir/core/vfs"
)

// openExisting does not make a missing directory, as vfs.OpenDir would.
func openExisting(dir string) (vfs.FS, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("%w: name the broker's data directory with --data-dir", err)
	}
	return vfs.OpenDir(dir)
}

// VerifyData reports the damage in a stopped broker's data directory.
func (o Output) VerifyData(dir string) error { return o.inspectData(dir, false) }

// RepairData mends a stopped broker's data directory.
func (o Output) RepairData(dir string) error { return o.inspectData(dir, true) }

func (o Output) inspectData(dir string, repairs bool) error {
	disk, err := openExisting(dir)
	if err != nil {
		return err
	}
	inspect, mends := broker.Verify, "repair would"
	if repairs {
		inspect, mends = broker.Repair, "done"
	}
	report, err := inspect(disk)
	if err != nil {
		return err
	}
	var left error
	for _, finding := range report.Findings {
		if !finding.Repairable {
			left = errors.New("the data has damage that a repair cannot mend")
		} else if !repairs && !finding.Harmless && left == nil {
			left = errors.New("the data is damaged: `weir data repair` does as shown, and keeps a copy of whatever it removes")
		}
	}
	return errors.Join(o.Print(report, func(page *Page) { showReport(page, report, mends) }), left)
}

func showReport(page *Page, report broker.DataReport, mends string) {
	for _, finding := range report.Findings {
		page.Line("%s: %s", finding.Subject, finding.Problem)
		switch {
		case !finding.Repairable:
			page.Line("  to do: %s", finding.Remedy)
		case finding.Harmless:
			page.Line("  %s: %s (the broker does that by itself too)", mends, finding.Remedy)
		default:
			page.Line("  %s: %s", mends, finding.Remedy)
		}
	}
	page.Gap()
	page.Line("Read %s: %s.", contentsOf(report), counted(len(report.Findings), "flaw"))
	if report.Aside != "" {
		page.Line("The files as they were are in %s.", report.Aside)
	}
}

func contentsOf(report broker.DataReport) string {
	return fmt.Sprintf("%s in %s of %s", byteSize(report.Bytes), counted(report.Segments, "segment"), counted(report.Topics, "topic"))
}
