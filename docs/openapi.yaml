openapi: 3.1.0
info:
  title: Turnway HTTP API
  version: "1"
  description: |
    What a caller may not see is 404. Later releases add members, so skip those you do not know.
    Events and turns are defined in asyncapi.yaml, which has to be beside this file. The pages and
    scripts of the widget, the demo and Agent Manager are not listed.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: http://127.0.0.1:8080
security:
  - key: []

paths:
  /ai/v2/aipAgents/agents:
    get:
      operationId: listAgents
      tags: [agents]
      summary: List the agents that the caller has a role in
      description: An admin also gets the account's agents whose owner has no key. They are marked `orphaned`.
      parameters:
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/AgentPage"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: createAgent
      tags: [agents]
      summary: Create an agent that the caller owns
      description: An id that is taken gets 409 if the caller sees that agent, and otherwise the 404 of reading it.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Definition"}}}}
      responses:
        "201": {$ref: "#/components/responses/Agent"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/agents/{agentRid}:
    parameters:
      - $ref: "#/components/parameters/agentRid"
    get:
      operationId: getAgent
      tags: [agents]
      summary: Read an agent, with its secrets masked
      responses:
        "200": {$ref: "#/components/responses/Agent"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateAgent
      tags: [agents]
      summary: Apply a JSON merge patch (editors)
      description: A new `owner` must have a key in the account. An admin can change the `owner` of an `orphaned` agent.
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {$ref: "#/components/responses/Agent"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteAgent
      tags: [agents]
      summary: Erase an agent with all its data (its owner)
      responses:
        "204": {description: Done.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/agents/{agentRid}/render:
    parameters:
      - $ref: "#/components/parameters/agentRid"
    post:
      operationId: renderTurn
      tags: [channels]
      summary: Show what WhatsApp or SMS would be sent for a turn
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RenderRequest"}}}}
      responses:
        "200": {description: Nothing was sent., content: {application/json: {schema: {$ref: "#/components/schemas/Rendered"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/agents/{agentRid}/knowledge:
    parameters:
      - $ref: "#/components/parameters/agentRid"
    get:
      operationId: listDocuments
      tags: [knowledge]
      summary: List documents (editors)
      parameters:
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/DocumentPage"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: uploadDocument
      tags: [knowledge]
      summary: Store a document in place of any with its name (editors)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, content]
              properties: {name: {type: string}, library: {$ref: "#/components/schemas/Library"}, content: {type: string}}
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties: {file: {type: string, format: binary}, name: {type: string}, library: {$ref: "#/components/schemas/Library"}}
      responses:
        "201": {description: Stored., content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/agents/{agentRid}/knowledge/{documentId}:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - {name: documentId, in: path, required: true, schema: {type: string}}
    delete:
      operationId: deleteDocument
      tags: [knowledge]
      summary: Erase an uploaded document (editors)
      responses:
        "204": {description: Done.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/agents/{agentRid}/connectors/{tool}/credential:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - {name: tool, in: path, required: true, schema: {type: string}}
    get:
      operationId: getCredential
      tags: [connectors]
      summary: Say whether the caller has stored a token
      responses:
        "200": {$ref: "#/components/responses/Credential"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    put:
      operationId: putCredential
      tags: [connectors]
      summary: Store the caller's own token for a connector
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Credential"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteCredential
      tags: [connectors]
      summary: Erase the caller's token
      responses:
        "204": {description: Done.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/me:
    get:
      operationId: getMe
      tags: [keys]
      summary: Describe the caller's key
      responses:
        "200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/keys:
    get:
      operationId: listKeys
      tags: [keys]
      summary: List the account's keys (admins)
      parameters:
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: createKey
      tags: [keys]
      summary: Make a key (admins)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}}
      responses:
        "201": {description: The only reply that has its secret., content: {application/json: {schema: {$ref: "#/components/schemas/NewKey"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/keys/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revokeKey
      tags: [keys]
      summary: Revoke a key, and end its subscriptions (admins)
      responses:
        "204": {description: Done.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions:
    parameters:
      - $ref: "#/components/parameters/agentRid"
    get:
      operationId: listSessions
      tags: [sessions]
      summary: List the sessions that the caller sees, newest activity first
      parameters:
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
        - {name: state, in: query, schema: {$ref: "./asyncapi.yaml#/components/schemas/State"}}
        - {name: handledBy, in: query, schema: {$ref: "./asyncapi.yaml#/components/schemas/HandledBy"}}
        - {name: needsPerson, in: query, schema: {type: boolean}}
        - {name: channel, in: query, schema: {type: string}}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SessionPage"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: createSession
      tags: [sessions]
      summary: Start a session that the caller owns
      description: An id that is taken gets 409 if the caller sees that session, and otherwise the 404 of reading it.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/NewSession"}}}}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    get:
      operationId: getSession
      tags: [sessions]
      summary: Read a session and its content items
      responses:
        "200": {$ref: "#/components/responses/Session"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseSession
      tags: [sessions]
      summary: Erase a session
      responses:
        "204": {description: Done.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/events:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    get:
      operationId: listEvents
      tags: [sessions]
      summary: Read events, as a page or as a stream that stays open
      parameters:
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
        - {name: after, in: query, schema: {$ref: "./asyncapi.yaml#/components/schemas/Count"}}
        - {name: Last-Event-ID, in: header, schema: {$ref: "./asyncapi.yaml#/components/schemas/Count"}}
      responses:
        "200":
          description: |
            With `Accept: text/event-stream`, each message has an Event as its data and the seq as its id.
            A stream that the server ends has a last message named `end`, whose data is an error frame.
          content:
            application/json: {schema: {$ref: "#/components/schemas/EventPage"}}
            text/event-stream: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: postEvent
      tags: [sessions]
      summary: Add a message, a decision or a cancel
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewEvent"}}}}
      responses:
        "202": {description: The stored event., content: {application/json: {schema: {$ref: "./asyncapi.yaml#/components/schemas/Event"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/cancel:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    post:
      operationId: cancelSession
      tags: [sessions]
      summary: Stop the running turn and close open reviews
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/toolCalls/{callId}/confirm:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
      - $ref: "#/components/parameters/callId"
    post:
      operationId: confirmCall
      tags: [sessions]
      summary: Confirm a call under review; 409 if it was decided otherwise
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/toolCalls/{callId}/reject:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
      - $ref: "#/components/parameters/callId"
    post:
      operationId: rejectCall
      tags: [sessions]
      summary: Reject a call under review; 409 if it was decided otherwise
      requestBody: {$ref: "#/components/requestBodies/Reason"}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/takeover:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    post:
      operationId: takeOver
      tags: [sessions]
      summary: Silence the bot (editors)
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/handback:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    post:
      operationId: handBack
      tags: [sessions]
      summary: Return the chat to the bot (editors)
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai/v2/aipAgents/{agentRid}/sessions/{sessionId}/reply:
    parameters:
      - $ref: "#/components/parameters/agentRid"
      - $ref: "#/components/parameters/sessionId"
    post:
      operationId: replyAsPerson
      tags: [sessions]
      summary: Write Markdown as a person (editors)
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}, mid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Summary"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /v1/models:
    get:
      operationId: listModels
      tags: [openai]
      summary: List the agents that the caller may use, as OpenAI's models
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties: {object: {const: list}, data: {type: array, items: {$ref: "#/components/schemas/OpenAIModel"}}}
        4XX: {$ref: "#/components/responses/OpenAIError"}
        5XX: {$ref: "#/components/responses/OpenAIError"}
  /v1/models/{model}:
    parameters:
      - {name: model, in: path, required: true, description: The agent's id., schema: {type: string}}
    get:
      operationId: getModel
      tags: [openai]
      summary: Read an agent as one of OpenAI's models
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/OpenAIModel"}}}}
        4XX: {$ref: "#/components/responses/OpenAIError"}
        5XX: {$ref: "#/components/responses/OpenAIError"}
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      tags: [openai]
      summary: Send a message as an OpenAI chat completion
      description: OpenAI defines the bodies, and front-ends.md says what is read of them.
      parameters:
        - {name: Turnway-Session-Id, in: header, description: The session to continue or start. Without it a new one starts., schema: {type: string}}
        - {name: Idempotency-Key, in: header, description: A repeat follows the stored turn., schema: {type: string}}
        - {name: X-Stainless-Retry-Count, in: header, description: Above 0 it marks a retry of the same body., schema: {type: integer}}
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [model, messages]}}}}
      responses:
        "200":
          description: The completion, or its chunks.
          headers:
            Turnway-Session-Id: {description: The session that holds the message., schema: {type: string}}
          content:
            application/json: {schema: {type: object, required: [id, object, created, model, choices, usage, turnway]}}
            text/event-stream: {}
        4XX: {$ref: "#/components/responses/OpenAIError"}
        5XX: {$ref: "#/components/responses/OpenAIError"}
  /ai-sdk/{agentId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
    options:
      operationId: preflightAiSdk
      tags: [ai-sdk]
      summary: Answer a browser's preflight by the agent's allowedOrigins, here and on each path below
      security: []
      responses:
        "204": {description: The origin is allowed.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: postAiSdk
      tags: [ai-sdk]
      summary: Send a message or decide reviews, and get the turn as the AI SDK's UI message stream
      description: The protocol defines the bodies, and front-ends.md says what is read of them.
      security: [{}, {key: []}, {visitorToken: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [id]}}}}
      responses:
        "200": {description: The turn., content: {text/event-stream: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai-sdk/{agentId}/{convoId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    get:
      operationId: getAiSdkHistory
      tags: [ai-sdk]
      summary: Read the latest messages, which are none if the session does not exist
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Messages"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai-sdk/{agentId}/{convoId}/stream:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    get:
      operationId: resumeAiSdk
      tags: [ai-sdk]
      summary: Follow the running turn from its start
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {description: The turn., content: {text/event-stream: {}}}
        "204": {description: No turn is running.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ai-sdk/{agentId}/{convoId}/cancel:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    post:
      operationId: cancelAiSdk
      tags: [ai-sdk]
      summary: Stop the running turn and close the open reviews
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Messages"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ag-ui/{agentId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
    options:
      operationId: preflightAgUi
      tags: [ag-ui]
      summary: Answer a browser's preflight by the agent's allowedOrigins, here and on each path below
      security: []
      responses:
        "204": {description: The origin is allowed.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: postAgUi
      tags: [ag-ui]
      summary: Send a message or decide reviews, and get the turn as an AG-UI run
      description: The protocol defines the bodies, and front-ends.md says what is read of them.
      security: [{}, {key: []}, {visitorToken: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [threadId]}}}}
      responses:
        "200": {description: The turn., content: {text/event-stream: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ag-ui/{agentId}/{convoId}:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    get:
      operationId: getAgUiHistory
      tags: [ag-ui]
      summary: Read the latest messages, which are none if the session does not exist
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Messages"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ag-ui/{agentId}/{convoId}/stream:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    get:
      operationId: resumeAgUi
      tags: [ag-ui]
      summary: Follow the running turn from its start
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {description: The turn., content: {text/event-stream: {}}}
        "204": {description: No turn is running.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /ag-ui/{agentId}/{convoId}/cancel:
    parameters:
      - $ref: "#/components/parameters/agentId"
      - $ref: "#/components/parameters/convoId"
    post:
      operationId: cancelAgUi
      tags: [ag-ui]
      summary: Stop the running turn and close the open reviews
      security: [{}, {key: []}, {visitorToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Messages"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /uploads:
    parameters:
      - {name: agentId, in: query, required: true, schema: {type: string}}
    options:
      operationId: preflightUpload
      tags: [uploads]
      summary: Answer a browser's preflight by the agent's allowedOrigins
      security: []
      responses:
        "204": {description: The origin is allowed.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: uploadFile
      tags: [uploads]
      summary: Store a file for a form's file field (the session's owner)
      security: [{}, {key: []}, {visitorToken: []}]
      parameters:
        - {name: name, in: query, schema: {type: string}}
        - {name: Turnway-Convo-Id, in: header, required: true, description: "The session's id, percent-encoded.", schema: {type: string}}
      requestBody: {required: true, content: {"*/*": {}}}
      responses:
        "201": {description: Stored., content: {application/json: {schema: {$ref: "#/components/schemas/Upload"}}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /uploads/{id}/{name}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: downloadFile
      tags: [uploads]
      summary: Read a file; its URL is its secret
      security: []
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        "206": {description: The range that was asked for., content: {"*/*": {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /channels/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: verifyWebhook
      tags: [channels]
      summary: Answer Meta's check of a WhatsApp webhook
      security: []
      parameters:
        - {name: hub.mode, in: query, required: true, schema: {const: subscribe}}
        - {name: hub.verify_token, in: query, required: true, schema: {type: string}}
        - {name: hub.challenge, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: The challenge., content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: receiveWebhook
      tags: [channels]
      summary: Take messages and statuses from Meta (JSON) or Twilio (a form)
      security: [{metaSignature: []}, {twilioSignature: []}]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object}}
          application/x-www-form-urlencoded: {schema: {type: object}}
      responses:
        "200": {description: Stored. Twilio gets empty TwiML., content: {text/xml: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /mcp:
    options:
      operationId: preflightMcp
      tags: [mcp]
      summary: Answer a browser's preflight by mcp.allowedOrigins
      security: []
      responses:
        "204": {description: The origin is allowed.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    post:
      operationId: callMcp
      tags: [mcp]
      summary: Send one message of MCP's Streamable HTTP transport
      description: A request with an Origin that is neither the server's own nor in mcp.allowedOrigins gets 403, whatever its method.
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: A JSON-RPC response., content: {application/json: {schema: {type: object}}}}
        "202": {description: A notification was taken.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /interact:
    get:
      operationId: openInteract
      tags: [sockets]
      summary: Open the WebSocket that asyncapi.yaml describes
      security: [{}, {key: []}]
      responses:
        "101": {description: Open.}
        "426": {description: The request was no WebSocket handshake., content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /watch:
    get:
      operationId: openWatch
      tags: [sockets]
      summary: Open the WebSocket that asyncapi.yaml describes
      security: [{}, {key: []}]
      responses:
        "101": {description: Open.}
        "426": {description: The request was no WebSocket handshake., content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: getHealth
      tags: [health]
      summary: Say that the process lives
      security: []
      responses:
        "200": {description: It lives., content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: getReadiness
      tags: [health]
      summary: Say that the node takes turns; 503 while it drains, or its database is down, read-only or full
      security: []
      responses:
        "200": {description: Ready., content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    key: {type: http, scheme: bearer}
    visitorToken: {type: http, scheme: bearer, bearerFormat: JWT}
    metaSignature: {type: apiKey, in: header, name: X-Hub-Signature-256}
    twilioSignature: {type: apiKey, in: header, name: X-Twilio-Signature}

  parameters:
    agentRid: {name: agentRid, in: path, required: true, description: The agent's id., schema: {type: string}}
    agentId: {name: agentId, in: path, required: true, schema: {type: string}}
    convoId: {name: convoId, in: path, required: true, description: The chat's or the thread's id., schema: {type: string}}
    sessionId: {name: sessionId, in: path, required: true, schema: {type: string}}
    callId: {name: callId, in: path, required: true, schema: {type: string}}
    pageSize: {name: pageSize, in: query, description: More than 1000 gives 1000., schema: {type: integer, minimum: 1, default: 100}}
    pageToken: {name: pageToken, in: query, description: The nextPageToken of the page before., schema: {type: string}}

  requestBodies:
    Reason: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}

  responses:
    Error:
      description: |
        400 INVALID_REQUEST, 401 UNAUTHORIZED, 403 FORBIDDEN, 404 NOT_FOUND, 409 CONFLICT or BUSY, 413 TOO_LARGE,
        429 RATE_LIMITED, 500 INTERNAL, 503 UNAVAILABLE, RESTARTING or BUSY.
      headers:
        Retry-After: {description: Seconds to wait after a refusal by a limit., schema: {type: integer}}
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {$ref: "./asyncapi.yaml#/components/schemas/Error"}}}
    OpenAIError:
      description: The statuses of Error, and 502 or 504 for a turn that failed. It is 424 where a retry would repeat a remote agent's run.
      headers:
        X-Should-Retry: {description: Whether the same request may succeed., schema: {type: boolean}}
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type, param, code]
                properties: {message: {type: string}, type: {type: string}, param: {type: [string, "null"]}, code: {type: string}}
    Messages:
      description: The history, in the protocol's own form.
      headers:
        Turnway-State: {description: The session's state., schema: {type: string}}
        Turnway-Handled-By: {schema: {enum: [bot, human]}}
        Turnway-Seq: {description: The event after which /watch can resume., schema: {type: integer}}
      content:
        application/json:
          schema: {type: object, required: [messages], properties: {messages: {type: array, items: {type: object, required: [id, role]}}}}
    Agent: {description: The agent., content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}}
    Session: {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
    Summary: {description: The session as it now stands., content: {application/json: {schema: {$ref: "./asyncapi.yaml#/components/schemas/Summary"}}}}
    Credential:
      description: Never the token itself.
      content: {application/json: {schema: {type: object, required: [stored], properties: {stored: {type: boolean}}}}}

  schemas:
    AgentPage:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Agent"}}, nextPageToken: {type: string}}
    SessionPage:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "./asyncapi.yaml#/components/schemas/Summary"}}, nextPageToken: {type: string}}
    EventPage:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "./asyncapi.yaml#/components/schemas/Event"}}, nextPageToken: {type: string}}
    DocumentPage:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Document"}}, nextPageToken: {type: string}}
    KeyPage:
      type: object
      required: [data]
      properties: {data: {type: array, items: {$ref: "#/components/schemas/Key"}}, nextPageToken: {type: string}}

    Session:
      allOf:
        - {$ref: "./asyncapi.yaml#/components/schemas/Summary"}
        - type: object
          required: [items, pendingReviews, inputs, variables, canEdit]
          properties:
            items: {type: array, description: The events that are content., items: {$ref: "./asyncapi.yaml#/components/schemas/Event"}}
            itemsAfter: {type: integer, description: Items up to this seq were left out; read them as events.}
            pendingReviews: {$ref: "./asyncapi.yaml#/components/schemas/Reviews"}
            inputs: {type: object}
            variables: {type: object, description: Those that a flow captured.}
            retrievalContext: {$ref: "./asyncapi.yaml#/components/schemas/RetrievalContext"}
            canEdit: {type: boolean}
    NewSession:
      type: object
      properties:
        sessionId: {type: string}
        inputs: {type: object}
        retrievalContext: {$ref: "./asyncapi.yaml#/components/schemas/RetrievalContext"}
        markings: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        preview: {type: boolean}
    NewEvent:
      oneOf:
        - type: object
          required: [type, data]
          properties:
            type: {const: user_message}
            data: {type: object, required: [text], properties: {text: {type: string}, mid: {type: string}}}
        - type: object
          required: [type, data]
          properties:
            type: {const: review_decision}
            data:
              type: object
              required: [callId, decision]
              properties: {callId: {type: string}, decision: {$ref: "./asyncapi.yaml#/components/schemas/Decision"}, reason: {type: string}}
        - type: object
          required: [type]
          properties: {type: {const: cancel}, data: {type: object, properties: {reason: {type: string}}}}

    Agent:
      description: |
        A caller with no role gets only id, name, account and owner of the definition.
        A viewer also gets public, greeting, uiEngine and channel.
      allOf:
        - {$ref: "#/components/schemas/Definition"}
        - type: object
          required: [role, readOnly]
          properties:
            role:
              enum: [none, viewer, editor, owner]
              description: It is none for an admin who can only reassign the agent, and for a caller who has just given it away.
            readOnly: {type: boolean, description: It is in the config file.}
            orphaned: {type: boolean, description: Its owner has no key.}
            warnings: {type: array, description: Only editors get them., items: {$ref: "#/components/schemas/Warning"}}
            droppedSecrets: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
    Warning:
      type: object
      description: A value that is allowed, but is probably a mistake.
      required: [path, message]
      properties: {path: {type: string}, message: {type: string}}
    Definition:
      type: object
      description: agents.md explains each member.
      required: [id]
      properties:
        id: {type: string}
        name: {type: string}
        account: {type: string}
        owner: {type: string}
        sharing:
          type: object
          properties:
            viewers: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
            editors: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        markings: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        public: {type: boolean}
        allowedOrigins: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        visitorSecret: {type: string}
        remote: {$ref: "#/components/schemas/Remote"}
        model: {type: string}
        instructions: {type: string}
        variables: {type: object}
        greeting: {type: string}
        fallbackMessage: {type: string}
        reviewNotice: {type: string}
        uiEngine: {type: boolean}
        urlPolicy: {enum: [grounded, any]}
        allowedUrls: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        whenBusy: {enum: [queue, interrupt, reject]}
        handoff: {type: boolean}
        channel: {enum: [web, whatsapp, sms]}
        timezone: {type: string, description: An IANA name. The default is UTC.}
        shareConvoData: {type: boolean, default: true}
        contextTokens: {type: integer}
        maxSteps: {type: integer}
        dailyTokens: {type: integer}
        reviewTimeout: {$ref: "#/components/schemas/Duration"}
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        objects: {type: object, additionalProperties: {type: array, items: {type: object}}}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        crm:
          type: object
          properties:
            transferTo: {type: string}
            bookWith: {type: string}
            meetingLength: {$ref: "#/components/schemas/Duration"}
            schedulingLink: {type: string}
        profiles: {type: object, additionalProperties: {type: object}}
    Remote:
      type: object
      description: An agent on another server, which answers in place of a model. remote-agents.md explains each member.
      required: [protocol, url]
      properties:
        protocol: {enum: [ag-ui, ai-sdk, openai]}
        url: {type: string, description: The whole endpoint.}
        headers: {type: object, additionalProperties: {type: string}}
        model: {type: string, description: Only for openai.}
        retry: {type: boolean, description: A run is safe to repeat.}
        timeout: {$ref: "#/components/schemas/Duration", description: How long the agent may stay silent. The default is 2m.}
        visitorMayConfirm: {type: boolean, description: The session's owner may decide the agent's approvals.}
    Tool:
      type: object
      required: [name, type]
      properties:
        id: {type: string}
        name: {type: string}
        type: {enum: [object_query, function, user_connectors, action, command]}
        description: {type: string}
        mode: {enum: [auto, confirm]}
        visitorMayConfirm: {type: boolean}
        parameters: {type: object, description: A JSON Schema.}
        timeout: {$ref: "#/components/schemas/Duration"}
        url: {type: string}
        method: {type: string}
        headers: {type: object, additionalProperties: {type: string}}
        native: {type: string}
        collection: {type: string}
        read: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
    Node:
      type: object
      required: [id]
      properties:
        id: {type: string}
        type: {enum: [start, default, condition, action, wait, handoff, end]}
        name: {type: string}
        instructions: {type: string}
        toolsIds: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        model: {type: string}
        isGlobal: {type: boolean}
        condition: {type: string}
        childrenNodes:
          type: array
          items: {type: object, required: [nodeId], properties: {nodeId: {type: string}, condition: {type: string}}}
        events: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        tags: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
        capture:
          type: array
          items:
            type: object
            required: [name]
            properties: {name: {type: string}, description: {type: string}, type: {enum: [string, number, boolean]}}
        message: {type: string}
        native: {type: string}
        args: {type: object}
        timeout: {$ref: "#/components/schemas/Duration"}
    Duration: {type: string, examples: [30s, 24h]}

    Grant:
      type: object
      required: [user]
      properties:
        user: {type: string}
        account: {type: string}
        label: {type: string}
        admin: {type: boolean}
        scopes: {type: array, items: {enum: ["agents:run", "agent_tools:execute", "knowledge:read", "conversations:write"]}}
        markings: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}
    Key:
      allOf:
        - {$ref: "#/components/schemas/Grant"}
        - type: object
          required: [id, readOnly]
          properties: {id: {type: string}, readOnly: {type: boolean}, createdAt: {$ref: "./asyncapi.yaml#/components/schemas/Time"}}
    NewKey:
      allOf:
        - {$ref: "#/components/schemas/Key"}
        - {type: object, required: [key], properties: {key: {type: string}}}
    Me:
      allOf:
        - {$ref: "#/components/schemas/Grant"}
        - type: object
          required: [keyId, models]
          properties: {keyId: {type: string}, models: {$ref: "./asyncapi.yaml#/components/schemas/Strings"}}

    Library: {enum: [faqs, objections, documents, cases]}
    Document:
      type: object
      required: [id, name, library, source, bytes, passages]
      properties:
        id: {type: string}
        name: {type: string}
        library: {$ref: "#/components/schemas/Library"}
        source: {enum: [config, upload]}
        bytes: {type: integer}
        passages: {type: integer}
        updatedAt: {type: integer, description: Unix milliseconds.}
    Upload:
      type: object
      required: [url, name, contentType, size]
      properties: {url: {type: string}, name: {type: string}, contentType: {type: string}, size: {type: integer}}

    RenderRequest:
      type: object
      required: [channel, turn]
      properties: {channel: {type: string, description: "whatsapp, sms, or the origin of one of the agent's channels."}, turn: {$ref: "./asyncapi.yaml#/components/schemas/TurnProps"}}
    Rendered:
      type: object
      required: [channel, messages]
      properties:
        channel: {type: string}
        messages: {type: array, items: {$ref: "#/components/schemas/ChannelMessage"}}
        numbered: {$ref: "#/components/schemas/Options"}
    ChannelMessage:
      type: object
      required: [kind]
      properties:
        kind: {enum: [text, image, buttons, list, link, carousel]}
        text: {type: string}
        image: {type: string}
        options: {$ref: "#/components/schemas/Options"}
        listButton: {type: string}
        link: {type: object, required: [label, url], properties: {label: {type: string}, url: {type: string}}}
        cards: {type: array, items: {$ref: "#/components/schemas/ChannelMessage"}}
        encoding: {type: string}
        segments: {type: integer}
    Options:
      type: array
      items:
        type: object
        required: [title, message]
        properties:
          id: {type: string}
          number: {type: integer}
          title: {type: string}
          description: {type: string}
          message: {type: string}
    OpenAIModel:
      type: object
      required: [id, object, created, owned_by]
      properties: {id: {type: string}, object: {const: model}, created: {type: integer}, owned_by: {type: string}}
