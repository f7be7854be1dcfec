package stream

import "encoding/binary"

// A Redis message is its sender's node id and then records. Each record is a
// kind, a length and fields, so that a node skips the kinds and the trailing
// fields of later releases.
const (
	recordCommit = iota + 1
	recordErase
	recordWant
	recordFrame
)

// maxRelayedEvents is the size past which a commit is announced without its
// events, as every node hears of it and few need them.
const maxRelayedEvents = 64 << 10

type encoder []byte

func (e encoder) int(n int64) encoder     { return binary.AppendVarint(e, n) }
func (e encoder) bytes(b []byte) encoder  { return append(e.int(int64(len(b))), b...) }
func (e encoder) string(s string) encoder { return append(e.int(int64(len(s))), s...) }
func (e encoder) key(k Key) encoder       { return e.string(k.Account).string(k.Agent).string(k.Session) }

func (e encoder) bool(b bool) encoder {
	if b {
		return e.int(1)
	}
	return e.int(0)
}

func (e encoder) head(h Head) encoder {
	return e.key(h.Key).int(h.ID).int(h.Seq).int(h.stamp).int(millisOf(h.CreatedAt)).int(millisOf(h.UpdatedAt)).
		string(h.leaseNode).int(h.LeaseToken).bool(h.Live).int(millisOf(h.WakeAt)).
		string(h.Owner).string(h.Status).bytes(h.Checkpoint)
}

// A decoder yields zeros, and sets broken, once its input runs out.
type decoder struct {
	rest   []byte
	broken bool
}

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.rest = nil
		d.broken = true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte {
	n := d.int()
	if n < 0 || n > int64(len(d.rest)) {
		d.rest = nil
		d.broken = true
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) string() string { return string(d.bytes()) }
func (d *decoder) bool() bool     { return d.int() != 0 }
func (d *decoder) key() Key       { return Key{d.string(), d.string(), d.string()} }

func (d *decoder) head() (h Head) {
	h.Key = d.key()
	h.ID = d.int()
	h.Seq = d.int()
	h.stamp = d.int()
	h.CreatedAt = timeOf(d.int())
	h.UpdatedAt = timeOf(d.int())
	h.leaseNode = d.string()
	h.LeaseToken = d.int()
	h.Live = d.bool()
	h.WakeAt = timeOf(d.int())
	h.Owner = d.string()
	h.Status = d.string()
	h.Checkpoint = d.bytes()
	return h
}

func (r *relay) sendCommit(h Head, events []*Event) {
	size := 0
	for _, event := range events {
		size += len(event.Data)
	}
	if size > maxRelayedEvents {
		events = nil
	}
	r.send(everyNode, recordCommit, func(e encoder) encoder {
		e = e.head(h).int(int64(len(events)))
		for _, event := range events {
			e = e.string(event.Type).bytes(event.Data)
		}
		return e
	})
}

func (r *relay) sendErase(h Head) {
	r.send(everyNode, recordErase, func(e encoder) encoder { return e.head(h) })
}

func (r *relay) sendWant(node string, w want) {
	r.send(node, recordWant, func(e encoder) encoder {
		return e.key(w.key).int(w.id).int(w.token).int(w.have).bool(w.withdrawn)
	})
}

func (r *relay) sendFrame(node string, key Key, id int64, f *Frame) {
	r.send(node, recordFrame, func(e encoder) encoder {
		return e.key(key).int(id).int(f.Token).int(f.Number).string(f.Label).bytes(f.Data)
	})
}

// receive acts on a message from Redis, and keeps parts of it.
func (h *hub) receive(message []byte) {
	records := decoder{rest: message}
	sender := records.string()
	for sender != h.node && len(records.rest) > 0 {
		kind := records.int()
		d := decoder{rest: records.bytes()}
		switch kind {
		case recordCommit:
			head := d.head()
			count := d.int()
			var events []*Event
			for seq := head.Seq - count + 1; seq <= head.Seq && !d.broken; seq++ {
				events = append(events, &Event{Seq: seq, Time: head.UpdatedAt, Type: d.string(), Data: d.bytes()})
			}
			if !d.broken {
				h.advance(head, events)
			}
		case recordErase:
			if head := d.head(); !d.broken {
				h.erase(head)
			}
		case recordWant:
			if w := (want{key: d.key(), id: d.int(), token: d.int(), have: d.int(), withdrawn: d.bool()}); !d.broken {
				h.grant(sender, w)
			}
		case recordFrame:
			key := d.key()
			id := d.int()
			frame := &Frame{Token: d.int(), Number: d.int(), Label: d.string(), Data: d.bytes()}
			h.with(key, func(t *topic) {
				if t.id == id && !d.broken {
					t.show(frame)
				}
			})
		}
	}
}
