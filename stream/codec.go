package stream

import "encoding/binary"

// An encoder appends fields: integers as varints, and strings after their length.
type encoder []byte

func (e encoder) int(n int64) encoder { return binary.AppendVarint(e, n) }

func (e encoder) bytes(b []byte) encoder { return append(e.int(int64(len(b))), b...) }

func (e encoder) string(s string) encoder { return append(e.int(int64(len(s))), s...) }

func (e encoder) key(k Key) encoder { return e.string(k.Account).string(k.Agent).string(k.Session) }

func (e encoder) bool(b bool) encoder {
	if b {
		return e.int(1)
	}
	return e.int(0)
}

func (e encoder) head(h Head) encoder {
	return e.key(h.Key).
		int(h.ID).
		int(h.Seq).
		int(h.stamp).
		int(millisOf(h.CreatedAt)).
		int(millisOf(h.UpdatedAt)).
		string(h.leaseNode).
		int(h.LeaseToken).
		bool(h.Live).
		int(millisOf(h.WakeAt)).
		string(h.Owner).
		string(h.Status).
		bytes(h.Checkpoint)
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

func (d *decoder) bool() bool { return d.int() != 0 }

func (d *decoder) key() Key {
	return Key{Account: d.string(), Agent: d.string(), Session: d.string()}
}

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
