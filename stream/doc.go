// Package stream keeps each session as an append-only log in SQL and fans its
// events out to followers on every node.
//
// An event is synced to disk before anyone hears of it. A follower gets every
// event once and in order, whatever Redis loses, because Redis only carries
// news: what is missing is read from the log. Live frames are never stored, and
// a follower gets only the newest. Payloads are opaque here.
//
// # Terms
//
//   - A node is one open [Log]. Nodes that share a database form a cluster.
//   - An [Event] is a stored entry of a session's log. Its seq counts from 1, without gaps.
//   - A [Lease] is one node's right to run a session's turn.
//   - A [Frame] is a snapshot of that turn's work in progress.
//   - News is a notification, in memory or over Redis, that a session has changed.
//     It may be late, repeated or lost.
//
// # The path of an event
//
//  1. [Log.Append] queues the commit, and one transaction stores all that are queued.
//  2. The hub hands the events to the session's topic, which wakes each [Follower].
//  3. The relay publishes them on Redis, and the other nodes' hubs do the same.
//  4. Each follower calls [Follower.Next] when it is ready for more.
//  5. A poll compares every topic with the database, and so makes up for lost news.
//
// [Lease.Publish] sends a frame the same way, without steps 1 and 5.
package stream
