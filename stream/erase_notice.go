package stream

import (
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"database/sql"
	"time"

	"github.com/turnway/turnway/internal/db"
)

// An erased session leaves nothing in the log for a poll to find. So an erasure also stores a notice
// for each node. The notice holds the session's last Head, which names the session and says who may
// see it. That is personal data, so it is encrypted to a key that exists only in that node's memory.

// noticeLifetime is how long a notice is kept, and how long a silent node still gets notices.
const noticeLifetime = 15 * time.Minute

var (
	noticeKEM    = hpke.DHKEM(ecdh.X25519())
	noticeKDF    = hpke.HKDFSHA256()
	noticeCipher = hpke.AES256GCM()
)

// insertNotice follows the deletion of the session's row, and does nothing if that row was kept.
const insertNotice = `
	INSERT INTO erasure_notices (node, session, account, agent, erased_at, sealed)
	SELECT $1, $2, $3, $4, $5, $6 WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = $2)
	ON CONFLICT DO NOTHING`

// notices returns the statements that tell every node of an erasure. This node is among
// them, as its Feeds may be full, or the erasure may be stored though it seems to fail.
func (l *Log) notices(ctx context.Context, h Head) (statements []db.Statement, err error) {
	if h.ID == 0 {
		return nil, nil
	}
	keys, err := l.publicKeys(ctx)
	if err != nil {
		return nil, err
	}

	head := encoder(nil).head(h)
	now := time.Now().UnixMilli()
	for node, key := range keys {
		sealed, err := hpke.Seal(key, noticeKDF, noticeCipher, nil, head)
		if err != nil {
			return nil, err
		}
		statements = append(statements, db.Statement{SQL: insertNotice, Args: []any{node, h.ID, h.Account, h.Agent, now, sealed}})
	}
	return statements, nil
}

// publicKeys returns the key of each node that may be running, by its id.
func (l *Log) publicKeys(ctx context.Context) (map[string]hpke.PublicKey, error) {
	keys := map[string]hpke.PublicKey{l.node: l.noticeKey.PublicKey()}
	query := `SELECT id, public_key FROM nodes WHERE expires_at > ` + l.db.Now() + ` - $1`
	err := l.db.Rows(ctx, query, []any{noticeLifetime.Milliseconds()}, func(rows *sql.Rows) error {
		var node string
		var stored []byte
		if err := rows.Scan(&node, &stored); err != nil {
			return err
		}
		// A node of an earlier release has no key.
		if key, err := noticeKEM.NewPublicKey(stored); err == nil {
			keys[node] = key
		}
		return nil
	})
	return keys, err
}

// readNotice returns the last Head of an erased session, from this node's notice.
func (l *Log) readNotice(ctx context.Context, sessionID int64) (h Head, found bool, err error) {
	const query = `SELECT sealed FROM erasure_notices WHERE node = $1 AND session = $2`
	var sealed []byte
	found, err = l.db.Row(ctx, query, []any{l.node, sessionID}, &sealed)
	if !found || err != nil {
		return Head{}, false, err
	}

	head, err := hpke.Open(l.noticeKey, noticeKDF, noticeCipher, nil, sealed)
	if err != nil {
		return Head{}, false, err
	}
	fields := decoder{rest: head}
	return fields.head(), true, nil
}

// deleteOldNotices also deletes the rows of the nodes that no longer get any.
func (l *Log) deleteOldNotices(ctx context.Context) error {
	_, err := l.db.Batch(ctx, []db.Statement{
		{SQL: `DELETE FROM erasure_notices WHERE erased_at < $1`, Args: []any{time.Now().Add(-noticeLifetime).UnixMilli()}},
		{SQL: `DELETE FROM nodes WHERE expires_at < ` + l.db.Now() + ` - $1`, Args: []any{noticeLifetime.Milliseconds()}},
	})
	return err
}
