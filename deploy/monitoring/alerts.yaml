# Prometheus rules. They expect every node's metricsListen port under the job "turnway".
groups:
  - name: turnway
    rules:
      - alert: TurnwayNodeDown
        expr: up{job="turnway"} == 0 or absent(up{job="turnway"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A node does not answer. Read its log, or run turnway doctor.
      - alert: TurnwayDatabaseUnreachable
        # A node leaves this gauge out while it cannot read the database.
        expr: up{job="turnway"} == 1 unless on (job, instance) turnway_reviews_open
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database, and refuses messages."
      - alert: TurnwayDatabaseFull
        expr: turnway_database_full == 1
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }}'s database is full, so messages are refused. Add space, or erase sessions."
      - alert: TurnwayDatabaseNotWritable
        expr: turnway_database_writable == 0 unless turnway_database_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its database, and refuses messages. Its /readyz and its log say why."
      - alert: TurnwayTurnsFailing
        expr: sum(rate(turnway_turns_total{outcome="failed"}[5m])) / sum(rate(turnway_turns_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of turns fail. Run turnway doctor, which calls each model."
      - alert: TurnwayWriteOutcomeUnknown
        # The series begins at 1, which increase() alone would miss.
        expr: >
          increase(turnway_tool_calls_total{status="unknown"}[15m]) > 0
          or (turnway_tool_calls_total{status="unknown"} unless turnway_tool_calls_total{status="unknown"} offset 15m)
        labels: {severity: warning}
        annotations:
          summary: A write may or may not have been done. Find its session in Agent Manager, and check the tool's system.
      - alert: TurnwayFirstFrameSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(turnway_first_frame_seconds_bucket[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One turn in twenty shows nothing for 5 s. The model or a tool is the usual cause.
      - alert: TurnwayFanoutLagging
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(turnway_fanout_lag_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Events reach watchers on {{ $labels.instance }} late. Check Redis, the database and the nodes' clocks."
      - alert: TurnwayRefusing
        expr: sum by (limit) (rate(turnway_refusals_total{limit=~".*(sockets|concurrentTurns|[Tt]okens.*)"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clients are being refused by {{ $labels.limit }}. Raise it, or add a node."
      - alert: TurnwayReviewWaiting
        expr: max(turnway_reviews_oldest_age_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: "A review has waited {{ $value | humanizeDuration }} for a person."
      - alert: TurnwayOutboxGrowing
        expr: max(turnway_outbox_depth) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: WhatsApp or SMS deliveries are piling up. Check the channel's token and the service's status.
      - alert: TurnwayDescriptorsLow
        expr: process_open_fds{job="turnway"} / process_max_fds{job="turnway"} > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit of open files. Raise it, or add a node."
