package stream

// peers are the other nodes, as a hub tells them news. No send blocks.
//
// It also keeps go-redis's types out of Log's: the compiler would generate some
// 3,000 method wrappers for them in every package that imports this one.
type peers interface {
	sendCommit(h Head, events []*Event)
	sendErase(h Head)
	sendFrameRequest(node string, request frameRequest)
	sendFrame(node string, key Key, sessionID int64, f *Frame)
	close() error
}

// noPeers serves a node without Redis.
type noPeers struct{}

func (noPeers) sendCommit(Head, []*Event)             {}
func (noPeers) sendErase(Head)                        {}
func (noPeers) sendFrameRequest(string, frameRequest) {}
func (noPeers) sendFrame(string, Key, int64, *Frame)  {}
func (noPeers) close() error                          { return nil }
