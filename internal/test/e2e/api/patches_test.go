package api

import (
	"slices"
	"strconv"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func patched(snapshot, patch gt.JSON) gt.JSON {
	return snapshot[:patch.Int("head")] + gt.JSON(patch.Text("insert")) + snapshot[len(snapshot)-patch.Int("tail"):]
}

func TestPatchesRebuildWhatOtherClientsGetWhole(t *testing.T) {
	s := newSite(t, trustingTheShop)
	s.call(201, ana, "POST /shop/sessions", object{"sessionId": chat})
	asking := object{"patches": true}
	whole := s.watch(ana, "shop", chat)
	patching := s.watch(ana, "shop", chat, asking)

	for _, id := range []string{"m1", "m2"} { // each turn's patches start from nothing
		// The model stops after each piece, until all four clients have the same snapshot.
		pieces := []string{
			`[{"type":"text","payload":{"message":"é`,
			`è 東`,
			`杲 📦`,
			`📫 \"q\"`,
			`"}},{"type":"cardV2","payload":{"title":"A"}}`,
		}
		var reply modeltest.Reply
		gates := make([]*modeltest.Gate, len(pieces))
		for i, piece := range pieces {
			gates[i] = modeltest.NewGate()
			reply = reply.Tokens(piece).Wait(gates[i])
		}
		s.model.Script(reply.Tokens(`,{"type":"text","payload":{"message":"End"}}]`))
		old := s.begin(ana, ask("Hi", mid(id)))
		asked := s.begin(ana, ask("Hi", mid(id), asking))

		var onInteract, onWatch gt.JSON
		for i, gate := range gates {
			snapshot := gt.JSON(old.Until("chunk").Text("chunk"))
			patch := asked.Until("patch")
			wantAt(t, patch, "chunkIndex", strconv.Itoa(i))
			onInteract = patched(onInteract, patch)
			onWatch = patched(onWatch, patching.Until("patch"))
			want(t, "patched on /interact", onInteract, snapshot)
			want(t, "patched on /watch", onWatch, snapshot)
			want(t, "whole on /watch", whole.Until("live").Get("turn"), snapshot)
			want(t, "a later patch is the smaller", len(patch.Text("insert")) < len(snapshot), i > 0)
			if i == 2 {
				want(t, "a late watcher's first patch", patched("", s.watch(ana, "shop", chat, asking).Until("patch")), snapshot)
			}
			gate.Release()
		}
		wantFrames(t, old.Drain(), answered)
		wantFrames(t, asked.Drain(), "sync_chat_history patch metadata")
		for _, patch := range gt.OfType(asked.Frames, "patch")[len(gates):] {
			onInteract = patched(onInteract, patch)
		}
		want(t, "the final snapshot", onInteract, gt.JSON(old.Last("chunk").Text("chunk")))
		want(t, "metadata", asked.Metadata(), old.Metadata())
		want(t, "the event", patching.Until("agent_message"), whole.Until("agent_message"))
	}
	want(t, "patches that were not asked for", slices.Contains(gt.Types(whole.Frames), "patch"), false)
	want(t, "whole turns beside patches", slices.Contains(gt.Types(patching.Frames), "live"), false)
	wantFrames(t, s.say(ana, ask("Hi", asking, object{"disableUiEngine": true})), answered)
}
