groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The broker at {{ $labels.instance }} does not answer."

      - alert: WeirDiskFull
        expr: weir_disk_full == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The disk is full, and producers are refused. Free space, or lower a topic's retention."

      - alert: WeirDiskLow
        expr: weir_disk_free_bytes / weir_disk_size_bytes < 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Less than a tenth of the disk is free."

      - alert: WeirConsumerBehind
        expr: weir_consumer_lag_seconds > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} is over five minutes behind on {{ $labels.topic }}. Run weir group explain."

      - alert: WeirRetentionNearsConsumer
        expr: predict_linear(weir_consumer_lead_records[30m], 3600) < 0 and weir_consumer_lag_seconds > 300
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Group {{ $labels.group }} will lose unread records of {{ $labels.topic }} to retention within about an hour."

      - alert: WeirSlowPolls
        expr: weir_consumer_time_between_polls_seconds{stat="max"} > 240
        for: 0m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} has a member near the default max.poll.interval.ms, past which it leaves the group."

      - alert: WeirFrequentRebalances
        expr: changes(weir_consumer_rebalances_total[15m]) > 10
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} keeps rebalancing."

      - alert: WeirHandoffStuck
        expr: weir_consumer_handoff_wait_seconds > 600
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} has waited ten minutes at a handoff on {{ $labels.topic }}. Run weir handoff list."

      - alert: WeirLateRecords
        expr: increase(weir_topic_late_records_total[10m]) > 0
        for: 0m
        labels: { severity: warning }
        annotations:
          summary: "Records of {{ $labels.topic }} may be out of order. Raise lane.settle.ms."

      - alert: WeirPluginTraps
        expr: increase(weir_plugin_traps_total[10m]) > 0
        for: 0m
        labels: { severity: warning }
        annotations:
          summary: "Plugin {{ $labels.plugin }} has trapped. Its log says why."

      - alert: WeirPartitionsNearLimit
        expr: weir_partitions / weir_partitions_limit > 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Nine tenths of max.partitions are in use."

      - alert: WeirDescriptorsNearLimit
        expr: process_open_fds{job="weir"} / process_max_fds > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Nine tenths of the broker's file descriptors are in use. Raise its limit."
