package admin

// Every metric, with the words that docs/metrics.md has for it too.

import (
	"weir/core/broker"
	"weir/core/policy"
)

func (s series) ofBroker(m *broker.Measurements) {
	emitLatencies(s, "weir_produce_latency_seconds", m.Produce, "Time from a Produce's arrival to its commit, with any sync.")
	emit(s, "weir_produce_refused_batches_total", m.RefusedBatches, "Batches that were answered with an error.")
	emit(s, "weir_syncs_total", m.Syncs, "Syncs of the journal.")
	emit(s, "weir_partitions", m.Partitions, "Partitions of all topics.")
	emit(s, "weir_partitions_limit", m.MaxPartitions, "The most partitions allowed.")
	emit(s, "weir_open_files", m.OpenFiles, "Segment and index files that are open.")
	emit(s, "weir_open_files_limit", m.MaxOpenFiles, "The count from which the least used of those are closed.")
	emit(s, "weir_disk_free_bytes", m.Disk.FreeBytes, "Room on the data directory's disk.")
	emit(s, "weir_disk_size_bytes", m.Disk.TotalBytes, "Size of that disk.")
	full := 0
	if m.DiskFull {
		full = 1
	}
	emit(s, "weir_disk_full", full, "1 while producers are refused for lack of room.")
	for kind, count := range map[string]int{"topic": m.OmittedTopics, "group": m.OmittedGroups, "group_topic": m.OmittedReadings} {
		emit(s.with("kind", kind), "weir_metrics_omitted", count, "Topics, groups, and groups on topics that are left out to bound the series.")
	}
}

func (s series) ofTopic(t broker.TopicMeasurements) {
	emit(s, "weir_topic_produced_records_total", t.Records, "Records appended.")
	emit(s, "weir_topic_produced_bytes_total", t.Bytes, "Bytes appended, as stored.")
	emit(s, "weir_topic_unsynced_bytes", t.UnsyncedBytes, "Bytes that a power cut could cost.")
	emit(s, "weir_topic_stored_bytes", t.StoredBytes, "Size of the segments.")
	emit(s, "weir_topic_partitions", t.Partitions, "Partitions.")
	emitKnown(s, "weir_topic_partition_skew", t.Skew, "The busiest partition's records over the mean, in the last minute or else as stored: 1 is even.")
	emit(s, "weir_topic_held_records", t.HeldRecords, "Records that wait for their producer's earlier ones, after a growth.")
	emit(s, "weir_topic_late_records_total", t.LateRecords, "Records that came after that wait had ended, and may be out of order.")
	emit(s, "weir_topic_unmatched_fetches_total", t.UnmatchedFetches, "Fetches that crossed a handoff and belonged to no group.")
}

func (s series) ofGroup(g broker.GroupMeasurements) {
	const between, help = "weir_consumer_time_between_polls_seconds", "Time from one poll to the next, as clients push it: avg or max."
	emit(s, "weir_consumer_members", g.Members, "Members.")
	emit(s, "weir_consumer_rebalances_total", g.Epoch, "Generations or epochs that the group has been through.")
	emitKnown(s.with("stat", "avg"), between, g.Polls.AverageSeconds, help)
	emitKnown(s.with("stat", "max"), between, g.Polls.LongestSeconds, help)
	emitKnown(s, "weir_consumer_poll_idle_ratio", g.Polls.IdleRatio, "Share of their time that consumers wait in poll, as clients push it: 1 is idle.")
}

func (s series) ofReading(r broker.ReadingMeasurements) {
	emitKnown(s, "weir_consumer_lag_records", r.Lag, "Records after the group's position, on all partitions.")
	emitKnown(s, "weir_consumer_lag_seconds", r.LagSeconds, "Age of the oldest of those records, by its timestamp.")
	emitKnown(s, "weir_consumer_lead_records", r.Lead, "Position minus log start, on the partition with the least: the margin before retention takes unread records.")
	emitKnown(s, "weir_consumer_uncommitted_records", r.Uncommitted, "Records fetched and not yet committed.")
	emit(s, "weir_consumer_handoff_wait_seconds", r.HeldSeconds, "How long the group has been waiting at a handoff, or 0.")
	if f := r.Fetches; f != nil {
		emit(s, "weir_consumer_fetches_total", f.Work.Count, "Fetches answered.")
		emit(s, "weir_consumer_fetched_records_total", f.Records, "Records in the answers.")
		emitLatencies(s, "weir_consumer_fetch_latency_seconds", f.Work, "The broker's work on a Fetch, without the long-poll wait and the sending.")
		emit(s, "weir_consumer_fetch_wait_seconds_total", f.WaitSeconds, "Time that fetches spent in the long-poll wait.")
		emit(s, "weir_consumer_throttle_seconds_total", f.ThrottleSeconds, "Time for which a quota paused the consumers that fetch the topic.")
	}
}

func (s series) ofPlugin(usage policy.Usage) {
	emit(s, "weir_plugin_calls_total", usage.Calls, "Calls into a WASM module.")
	emit(s, "weir_plugin_call_seconds_total", usage.Time.Seconds(), "Time spent in those calls.")
	emit(s, "weir_plugin_traps_total", usage.Traps, "Calls that trapped, or ran out of fuel or memory.")
}
