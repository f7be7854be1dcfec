package stream

import "time"

// A frameRequest subscribes a node to the live frames of a lease that another
// holds. Frames are many and large, so they go only to nodes with followers.
type frameRequest struct {
	key       Key
	sessionID int64
	token     int64
	// newest is the number of the newest frame that the sender has.
	newest int64
	// withdrawn ends the subscription.
	withdrawn bool
}

// updateFrameRequest tells the node that runs the turn when this one gains its first
// follower or loses its last. The caller holds t.mu.
func (h *hub) updateFrameRequest(t *topic) {
	if !h.liveElsewhere(t) {
		return
	}
	wanted := len(t.followers) > 0
	requested := t.requestedToken == t.liveToken
	if wanted != requested {
		h.requestFrames(t, wanted)
	}
}

// renewFrameRequest is updateFrameRequest, but also repeats a request that stands,
// which would otherwise expire and may have been lost. The caller holds t.mu.
func (h *hub) renewFrameRequest(t *topic) {
	if h.liveElsewhere(t) && len(t.followers) > 0 {
		h.requestFrames(t, true)
	} else {
		h.updateFrameRequest(t)
	}
}

// liveElsewhere reports whether another node may be publishing the session's frames.
func (h *hub) liveElsewhere(t *topic) bool {
	return t.liveToken != 0 && t.leaseNode != h.node
}

// requestFrames subscribes to the live lease's frames or, unless wanted, unsubscribes.
func (h *hub) requestFrames(t *topic, wanted bool) {
	request := frameRequest{key: t.key, sessionID: t.sessionID, token: t.liveToken}
	if wanted {
		t.requestedToken = t.liveToken
		request.newest = t.frameNumber(t.liveToken)
	} else {
		t.requestedToken = 0
		request.withdrawn = true
	}
	h.peers.sendFrameRequest(t.leaseNode, request)
}

// serveFrameRequest subscribes another node, and sends it the newest frame if it lacks that.
func (h *hub) serveFrameRequest(node string, request frameRequest) {
	h.withTopic(request.key, func(t *topic) {
		lease := t.findLease(request.sessionID, request.token)
		if lease == nil {
			return
		}
		if request.withdrawn {
			delete(lease.subscribers, node)
			return
		}

		if lease.subscribers == nil {
			lease.subscribers = map[string]time.Time{}
		}
		lease.subscribers[node] = time.Now().Add(h.subscriptionTTL)

		newest := t.frameNumber(request.token)
		if newest > 0 && newest > request.newest {
			h.peers.sendFrame(node, t.key, request.sessionID, t.frame)
		}
	})
}
