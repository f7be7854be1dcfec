package channels

import (
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

func TestAStepThatTheDatabaseRejectsIsSetAsideAndThenGivenUp(t *testing.T) {
	s := startShop(t)
	d := testenv.OpenDB(t, s.setup.Database)
	exec := func(query string) {
		if _, err := d.Exec(t.Context(), query); err != nil {
			t.Fatal(err)
		}
	}
	awaitRows := func(what, condition string, want int) {
		testenv.Eventually(t, what, func() bool {
			var rows int
			_, err := d.Row(t.Context(), `SELECT count(*) FROM outbox WHERE `+condition, nil, &rows)
			return err == nil && rows == want
		})
	}

	exec(`CREATE TRIGGER no_deliveries BEFORE INSERT ON events WHEN NEW.type = 'delivery' BEGIN SELECT RAISE(ABORT, 'no'); END`)
	s.whatsApp("Hello")
	awaitRows("the row to be set aside", `due_at > `+d.Now()+` + 30000`, 1)

	exec(`UPDATE events SET ts = 1000`)
	exec(`UPDATE outbox SET due_at = 0`)
	awaitRows("the old row to be given up", `TRUE`, 0)
}
