package main

import (
	"fmt"
	"time"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/report"
)

const idleTime = 2 * time.Second

// idleWatchers measures the growth of the node that holds the watchers, as the
// operating system sees it: no collection is forced.
func idleWatchers(n int) measure {
	return func(t *trial) (report.Sample, error) {
		if err := t.startCluster(); err != nil {
			return nil, err
		}
		sessions, err := t.openSessions(n)
		if err != nil {
			return nil, err
		}

		before, err := t.edge().Resident()
		if err != nil {
			return nil, err
		}
		err = t.watchAll(sessions, n, func(_ int, w *client.Watcher) error {
			frame, err := w.Next() // which answers pings
			if err == nil {
				err = fmt.Errorf("an idle watcher got %.300s", frame)
			}
			return err
		})
		if err != nil {
			return nil, err
		}

		var after float64
		u, err := t.meter(idleTime, func() (err error) {
			t.sleep(idleTime)
			after, err = t.edge().Resident()
			return err
		})
		if err != nil {
			return nil, err
		}
		s := u.sample()
		s[memoryPerWatcher] = (after - before) / 1024 / float64(n)
		return s, nil
	}
}
