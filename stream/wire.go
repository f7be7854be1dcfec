package stream

// A Redis message is its sender's node id and then records. Each record is a
// kind, a length and fields, so that a node skips the kinds and the trailing
// fields of later releases.
const (
	recordCommit = iota + 1
	recordErase
	recordFrameRequest
	recordFrame
)

// maxRelayedEvents is the size past which a commit is announced without its
// events, as every node hears of it and few need them.
const maxRelayedEvents = 64 << 10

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

func (r *relay) sendFrameRequest(node string, request frameRequest) {
	r.send(node, recordFrameRequest, func(e encoder) encoder {
		return e.key(request.key).int(request.sessionID).int(request.token).int(request.newest).bool(request.withdrawn)
	})
}

func (r *relay) sendFrame(node string, key Key, sessionID int64, f *Frame) {
	r.send(node, recordFrame, func(e encoder) encoder {
		return e.key(key).int(sessionID).int(f.Token).int(f.Number).string(f.Label).bytes(f.Data)
	})
}

// receive acts on a message from Redis, and keeps parts of it. It skips a record that is cut short.
func (h *hub) receive(message []byte) {
	records := decoder{rest: message}
	sender := records.string()
	if sender == h.node {
		return
	}

	for len(records.rest) > 0 {
		kind := records.int()
		fields := decoder{rest: records.bytes()}
		switch kind {
		case recordCommit:
			h.receiveCommit(&fields)
		case recordErase:
			h.receiveErase(&fields)
		case recordFrameRequest:
			h.receiveFrameRequest(sender, &fields)
		case recordFrame:
			h.receiveFrame(&fields)
		}
	}
}

func (h *hub) receiveCommit(d *decoder) {
	head := d.head()
	count := d.int()
	var events []*Event
	for seq := head.Seq - count + 1; seq <= head.Seq && !d.broken; seq++ {
		events = append(events, &Event{Seq: seq, Time: head.UpdatedAt, Type: d.string(), Data: d.bytes()})
	}
	if !d.broken {
		h.advance(head, events)
	}
}

func (h *hub) receiveErase(d *decoder) {
	head := d.head()
	if !d.broken {
		h.erase(head)
	}
}

func (h *hub) receiveFrameRequest(sender string, d *decoder) {
	request := frameRequest{
		key:       d.key(),
		sessionID: d.int(),
		token:     d.int(),
		newest:    d.int(),
		withdrawn: d.bool(),
	}
	if !d.broken {
		h.serveFrameRequest(sender, request)
	}
}

func (h *hub) receiveFrame(d *decoder) {
	key := d.key()
	sessionID := d.int()
	frame := &Frame{Token: d.int(), Number: d.int(), Label: d.string(), Data: d.bytes()}
	if d.broken {
		return
	}
	h.withTopic(key, func(t *topic) {
		if t.sessionID == sessionID {
			t.show(frame)
		}
	})
}
