package api

// What each caller gets: ok, an HTTP status (a socket's error counts as its
// code's), or "none" for a success that shows nothing of the session. The columns:
//
//	owner, editor, editor without the marking, viewer, stranger, admin, other account,
//	visitor, other visitor with the same convoId, anonymous visitor with the listed id
//
// A rule's first line is for a private agent with a session of the viewer's, and
// its second for a public agent with a session of the visitor's.
type rule [2]string

func both(line string) rule { return rule{line, line} }

var (
	anyone  = both("ok  ok  ok  ok  ok  ok  ok  ok  ok  ok")
	nobody  = both("403 403 403 403 403 403 403 403 403 403")
	anyUser = both("ok  ok  ok  ok  ok  ok  ok  401 401 401")
	admins  = both("403 403 403 403 403 ok  ok  401 401 401")
	viewers = rule{
		"ok  ok  ok  ok  404 404 404 401 401 401",
		"ok  ok  ok  ok  ok  ok  404 401 401 401"}
	editors = rule{
		"ok  ok  ok  403 404 404 404 401 401 401",
		"ok  ok  ok  403 403 403 404 401 401 401"}
	agentsOwner = rule{
		"ok  403 403 403 404 404 404 401 401 401",
		"ok  403 403 403 403 403 404 401 401 401"}
	whoSeesIt = rule{
		"ok  ok  404 ok  404 404 404 401 401 401",
		"ok  ok  404 404 404 404 404 401 401 401"}
	editorsWhoSeeIt = rule{
		"ok  ok  404 403 404 404 404 401 401 401",
		"ok  ok  404 404 404 404 404 401 401 401"}
	whoSeesItOnASocket = rule{
		"ok  ok  404 ok  404 404 404 404 404  404",
		"ok  ok  404 404 404 404 404 ok  none none"}
	whoDecidesOnASocket = rule{
		"ok  ok  404 403 404 404 404 404 404 404",
		"ok  ok  404 404 404 404 404 403 404 404"}
	// The streams of the front ends hold no history.
	whoWritesOnAFrontEnd = rule{
		"403 403 404 none 404 404 404 404  404  404",
		"403 403 404 404  404 404 404 none none none"}
	whoAsksOnAFrontEnd = rule{
		"none none 404 none 404 404 404 404  404  404",
		"none none 404 404  404 404 404 none none none"}
)

type row struct {
	// route is as in docs/openapi.yaml. One that starts with "~" is under rest.Prefix.
	route string
	body  any
	rule  rule
	// try replaces the plain HTTP call.
	try func(*accessCheck) string
}

const (
	agentRoute   = " ~/agents/{agentRid}"
	sessionRoute = " ~/{agentRid}/sessions/{sessionId}"
	credential   = agentRoute + "/connectors/{tool}/credential"
)

var accessTable = []row{
	{"GET ~/me", nil, anyUser, nil},
	{"GET ~/keys", nil, admins, nil},
	{"POST ~/keys", object{"user": "cy"}, admins, nil},
	{"DELETE ~/keys/{id}", nil, both("403 403 403 403 403 ok  404 401 401 401"), (*accessCheck).revoke},

	{"GET ~/agents", nil, rule{
		"ok  ok  ok  ok  none none none 401 401 401",
		"ok  ok  ok  ok  ok   ok   none 401 401 401"}, (*accessCheck).list},
	{"POST ~/agents", nil, anyUser, (*accessCheck).createAgent},
	{"GET" + agentRoute, nil, viewers, nil},
	{"PATCH" + agentRoute, object{"name": "Desk"}, editors, nil},
	{"PATCH" + agentRoute, object{"sharing": object{"viewers": []string{"cy"}}}, agentsOwner, nil},
	{"PATCH" + agentRoute, object{"markings": nil}, agentsOwner, nil},
	{"PATCH" + agentRoute, nil, agentsOwner, (*accessCheck).togglePublic},
	{"DELETE" + agentRoute, nil, agentsOwner, nil},
	{"POST" + agentRoute + "/render", object{
		"channel": "sms",
		"turn":    object{"from": "bot", "ts": 0, "messages": []object{}},
	}, viewers, nil},
	{"GET" + agentRoute + "/knowledge", nil, editors, nil},
	{"POST" + agentRoute + "/knowledge", object{"name": "a.md", "content": "Text."}, editors, nil},
	{"DELETE" + agentRoute + "/knowledge/{documentId}", nil, editors, (*accessCheck).deleteDocument},
	{"GET" + credential, nil, viewers, nil},
	{"PUT" + credential, object{"token": "a-long-token"}, viewers, nil},
	{"DELETE" + credential, nil, viewers, nil},

	{"GET ~/{agentRid}/sessions", nil, rule{
		"ok  ok  none ok   404  404  404 401 401 401",
		"ok  ok  none none none none 404 401 401 401"}, (*accessCheck).list},
	{"POST ~/{agentRid}/sessions", nil, viewers, nil},
	{"GET" + sessionRoute, nil, whoSeesIt, nil},
	{"DELETE" + sessionRoute, nil, whoSeesIt, nil},
	{"GET" + sessionRoute + "/events", nil, whoSeesIt, nil},
	{"GET" + sessionRoute + "/events", nil, whoSeesIt, (*accessCheck).stream},
	{"POST" + sessionRoute + "/events", message("Hi"), rule{
		"403 403 404 ok  404 404 404 401 401 401",
		"403 403 404 404 404 404 404 401 401 401"}, nil},
	{"POST" + sessionRoute + "/events", object{"type": "cancel"}, whoSeesIt, nil},
	{"POST" + sessionRoute + "/events", nil, editorsWhoSeeIt, (*accessCheck).postDecision},
	{"POST" + sessionRoute + "/cancel", nil, whoSeesIt, nil},
	{"POST" + sessionRoute + "/toolCalls/{callId}/confirm", nil, editorsWhoSeeIt, nil},
	{"POST" + sessionRoute + "/toolCalls/{callId}/reject", nil, editorsWhoSeeIt, nil},
	{"POST" + sessionRoute + "/takeover", nil, editorsWhoSeeIt, nil},
	{"POST" + sessionRoute + "/handback", nil, editorsWhoSeeIt, nil},
	{"POST" + sessionRoute + "/reply", object{"text": "Hi"}, editorsWhoSeeIt, nil},

	{"GET /interact", object{}, whoSeesItOnASocket, (*accessCheck).interact},
	{"GET /interact", object{"prompt": "@cancel:x"}, whoSeesItOnASocket, (*accessCheck).interact},
	{"GET /interact", object{"prompt": "Hi"}, rule{
		"403 403 404 ok  404 404 404 404 404  404",
		"403 403 404 404 404 404 404 ok  none none"}, (*accessCheck).interact},
	{"GET /interact", object{"prompt": "Hi", "kbPreview": true}, rule{
		"403 403 404 403 404 404 404 404 404  404",
		"403 403 404 404 404 404 404 ok  none none"}, (*accessCheck).interact},
	{"GET /interact", object{"prompt": "@rewind:nowhere"}, rule{ // 400 is past the check of access
		"400 400 404 403 404 404 404 404 404 404",
		"400 400 404 404 404 404 404 403 403 403"}, (*accessCheck).interact},
	{"GET /interact", nil, whoDecidesOnASocket, (*accessCheck).decideOnInteract},
	{"GET /watch", nil, rule{
		"ok  ok  404 ok  404 404 404 404 404 404",
		"ok  ok  404 404 404 404 404 ok  404 404"}, (*accessCheck).watchSession},
	{"GET /watch", nil, rule{
		"ok  ok  none ok   404  404  404 404 404 404",
		"ok  ok  none none none none 404 403 403 403"}, (*accessCheck).watchAgent},

	{"GET /v1/models", nil, rule{
		"ok  ok  ok  ok  none none none 401 401 401",
		"ok  ok  ok  ok  ok   ok   none 401 401 401"}, (*accessCheck).list},
	{"GET /v1/models/{model}", nil, viewers, nil},
	{"POST /v1/chat/completions", nil, rule{
		"403 403 404 ok  404 404 404 401 401 401",
		"403 403 404 404 404 404 404 401 401 401"}, (*accessCheck).complete},

	{"OPTIONS /ai-sdk/{agentId}", nil, anyone, nil},
	{"POST /ai-sdk/{agentId}", nil, whoWritesOnAFrontEnd, (*accessCheck).postToAISDK},
	{"POST /ai-sdk/{agentId}", nil, whoDecidesOnASocket, (*accessCheck).decideOnAISDK},
	{"GET /ai-sdk/{agentId}/{convoId}", nil, whoSeesItOnASocket, (*accessCheck).readChat},
	{"GET /ai-sdk/{agentId}/{convoId}/stream", nil, whoAsksOnAFrontEnd, (*accessCheck).readChat},
	{"POST /ai-sdk/{agentId}/{convoId}/cancel", nil, whoSeesItOnASocket, (*accessCheck).readChat},

	{"OPTIONS /ag-ui/{agentId}", nil, anyone, nil},
	{"POST /ag-ui/{agentId}", nil, whoWritesOnAFrontEnd, (*accessCheck).postToAGUI},
	{"POST /ag-ui/{agentId}", nil, whoDecidesOnASocket, (*accessCheck).decideOnAGUI},
	{"GET /ag-ui/{agentId}/{convoId}", nil, whoSeesItOnASocket, (*accessCheck).readChat},
	{"GET /ag-ui/{agentId}/{convoId}/stream", nil, whoAsksOnAFrontEnd, (*accessCheck).readChat},
	{"POST /ag-ui/{agentId}/{convoId}/cancel", nil, whoSeesItOnASocket, (*accessCheck).readChat},

	{"OPTIONS /uploads", nil, rule{"404 404 404 404 404 404 404 404 404 404", anyone[1]}, (*accessCheck).upload},
	{"POST /uploads", nil, rule{
		"403 403 404 ok  404 404 404 404 404 404",
		"403 403 404 404 404 404 404 ok  404 404"}, (*accessCheck).upload},
	{"GET /uploads/{id}/{name}", nil, anyone, (*accessCheck).download},
	{"OPTIONS /mcp", nil, anyone, nil},
	{"POST /mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, anyUser, nil},
	// No key stands in for a service's signature.
	{"GET /channels/{id}", nil, nobody, nil},
	{"POST /channels/{id}", object{}, nobody, nil},
	{"GET /healthz", nil, anyone, nil},
	{"GET /readyz", nil, anyone, nil},
}
