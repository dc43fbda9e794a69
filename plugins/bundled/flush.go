package bundled

import "weir/sdk"

// longestIntervalMillis is a day.
const longestIntervalMillis = 24 * 60 * 60 * 1000

// decideDurable acknowledges only what a power cut cannot take, whatever acks the producer asked for.
func decideDurable(sdk.Unsynced) sdk.FlushPlan { return sdk.FlushPlan{SyncWithin: 0, Wait: true} }

// decideOS leaves writing to the kernel, as Apache Kafka does.
func decideOS(sdk.Unsynced) sdk.FlushPlan { return sdk.FlushPlan{SyncWithin: sdk.Never} }

// setUpInterval acknowledges at once and syncs a little later. Write-behind leaves that sync little to do.
func setUpInterval(p *sdk.Params) sdk.Policy {
	millis := p.Int("ms", 1000, "sync at most this many milliseconds after a write")
	bytes := p.Int("bytes", -1, "sync at once when this many bytes are unsynced; -1 for no limit")
	records := p.Int("records", -1, "sync at once when this many records are unsynced; -1 for no limit")
	if millis < 0 || millis > longestIntervalMillis {
		p.Refuse("ms must be from 0 to 86400000")
	}
	checkLimit(p, "bytes", bytes)
	checkLimit(p, "records", records)
	return sdk.Flush{Decide: func(u sdk.Unsynced) sdk.FlushPlan {
		if reaches(u.Bytes, bytes) || reaches(u.Records, records) {
			return sdk.FlushPlan{SyncWithin: 0}
		}
		// The broker keeps the earliest promise, so the oldest record sets the time.
		return sdk.FlushPlan{SyncWithin: sdk.Duration(millis) * sdk.Millisecond, WriteBehind: true}
	}}
}
