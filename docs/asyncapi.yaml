asyncapi: 3.0.0
info:
  title: Turnway WebSockets
  version: "1"
  description: |
    Every frame is one JSON object in a text frame. Later releases add members, frame types and event
    types, so skip those you do not know. protocol.md and sessions.md explain them.
  license: {name: Apache-2.0, url: "https://www.apache.org/licenses/LICENSE-2.0"}
defaultContentType: application/json

servers:
  local:
    host: 127.0.0.1:8080
    protocol: ws
    description: "A user sends a key, on the upgrade or as `token`. A visitor sends none."
    security: [{type: http, scheme: bearer}]

channels:
  interact:
    address: /interact
    description: One request, the frames of the turn that answers it, and a close.
    messages:
      request: {payload: {$ref: "#/components/schemas/Request"}}
      cancel: {payload: {$ref: "#/components/schemas/CancelRequest"}}
      ping: {$ref: "#/components/messages/ping"}
      sync_chat_history: {payload: {$ref: "#/components/schemas/HistoryFrame"}}
      chunk: {payload: {$ref: "#/components/schemas/ChunkFrame"}}
      patch: {payload: {$ref: "#/components/schemas/ChunkPatchFrame"}}
      action: {payload: {$ref: "#/components/schemas/ActionFrame"}}
      debug: {payload: {$ref: "#/components/schemas/DebugFrame"}}
      metadata: {payload: {$ref: "#/components/schemas/MetadataFrame"}}
      error: {$ref: "#/components/messages/error"}
      pong: {$ref: "#/components/messages/pong"}
  watch:
    address: /watch
    description: Stays open, and carries many subscriptions.
    messages:
      subscribe: {payload: {$ref: "#/components/schemas/Subscribe"}}
      unsubscribe: {payload: {$ref: "#/components/schemas/Unsubscribe"}}
      ping: {$ref: "#/components/messages/ping"}
      subscribed: {payload: {$ref: "#/components/schemas/SubscribedFrame"}}
      unsubscribed: {payload: {$ref: "#/components/schemas/UnsubscribedFrame"}}
      event: {payload: {$ref: "#/components/schemas/EventFrame"}}
      live: {payload: {$ref: "#/components/schemas/LiveFrame"}}
      patch: {payload: {$ref: "#/components/schemas/LivePatchFrame"}}
      session: {payload: {$ref: "#/components/schemas/SessionFrame"}}
      erased: {payload: {$ref: "#/components/schemas/ErasedFrame"}}
      error: {$ref: "#/components/messages/error"}
      pong: {$ref: "#/components/messages/pong"}

operations:
  receiveOnInteract:
    action: receive
    channel: {$ref: "#/channels/interact"}
    messages:
      - $ref: "#/channels/interact/messages/request"
      - $ref: "#/channels/interact/messages/cancel"
      - $ref: "#/channels/interact/messages/ping"
  sendOnInteract:
    action: send
    channel: {$ref: "#/channels/interact"}
    messages:
      - $ref: "#/channels/interact/messages/sync_chat_history"
      - $ref: "#/channels/interact/messages/chunk"
      - $ref: "#/channels/interact/messages/patch"
      - $ref: "#/channels/interact/messages/action"
      - $ref: "#/channels/interact/messages/debug"
      - $ref: "#/channels/interact/messages/metadata"
      - $ref: "#/channels/interact/messages/error"
      - $ref: "#/channels/interact/messages/pong"
  receiveOnWatch:
    action: receive
    channel: {$ref: "#/channels/watch"}
    messages:
      - $ref: "#/channels/watch/messages/subscribe"
      - $ref: "#/channels/watch/messages/unsubscribe"
      - $ref: "#/channels/watch/messages/ping"
  sendOnWatch:
    action: send
    channel: {$ref: "#/channels/watch"}
    messages:
      - $ref: "#/channels/watch/messages/subscribed"
      - $ref: "#/channels/watch/messages/unsubscribed"
      - $ref: "#/channels/watch/messages/event"
      - $ref: "#/channels/watch/messages/live"
      - $ref: "#/channels/watch/messages/patch"
      - $ref: "#/channels/watch/messages/session"
      - $ref: "#/channels/watch/messages/erased"
      - $ref: "#/channels/watch/messages/error"
      - $ref: "#/channels/watch/messages/pong"

components:
  messages:
    ping:
      description: For browsers, which cannot see the protocol's own pings.
      payload: {type: object, required: [type], properties: {type: {const: ping}}}
    pong:
      payload: {type: object, required: [type], properties: {type: {const: pong}}}
    error:
      description: On /interact a close follows. On /watch it names the subscription that it refuses or ends.
      payload:
        type: object
        required: [type, error]
        properties:
          type: {const: error}
          agentId: {type: string}
          sessionId: {type: string}
          error: {$ref: "#/components/schemas/Error"}

  schemas:
    # /interact
    Request:
      type: object
      description: Unknown members are ignored, and null means absent.
      required: [agentId, convoId]
      properties:
        agentId: {type: string}
        convoId: {type: string, description: An anonymous visitor's needs 16 characters or more.}
        sessionId: {type: string, description: Defaults to convoId.}
        token: {type: string, description: An API key or a visitor's signed token.}
        bucket: {type: string}
        traceparent: {type: string}
        prompt: {type: string}
        literal: {type: boolean, description: "Makes `start`, `@cancel` and `@rewind` plain text."}
        messageType: {type: string, description: "`visual` makes visualPayload count."}
        visualPayload:
          type: object
          properties: {image: {type: string}, images: {$ref: "#/components/schemas/Strings"}, message: {type: string}}
        replyTo: {$ref: "#/components/schemas/ReplyTo"}
        actionMetadata: {type: object, properties: {mid: {type: string, description: The idempotency key.}}}
        lightConvoData:
          type: object
          additionalProperties: true
          properties: {origin: {type: string}, capturedVariables: {type: object}}
        formSubmissionMetadata:
          type: object
          properties: {mid: {type: string}, values: {type: object}, submittedData: {$ref: "#/components/schemas/FieldValues"}}
        reviewDecision:
          type: object
          required: [callId, decision]
          properties: {callId: {type: string}, decision: {$ref: "#/components/schemas/Decision"}, reason: {type: string}}
        disableUiEngine: {type: boolean}
        patches: {type: boolean, description: Asks for patch frames in place of whole snapshots.}
        isTest: {type: boolean}
        isLLMStudio: {type: boolean}
        v2: {type: boolean}
        timeoutMs: {description: The client's own; ignored.}
        raw: {description: The client's own; ignored.}
        agentData: {type: object, description: Editors. Counts only with an ID.}
        agentProfileId: {type: string, description: Editors.}
        workspaceData: {type: object, description: Editors.}
        variablesOverrides: {type: object, description: Editors.}
        initNodesOptions:
          type: object
          description: Editors.
          properties:
            tools: {type: array, items: {type: [string, object]}}
            variables: {type: [object, array]}
            messagesHistory:
              type: array
              items: {type: object, required: [role], properties: {role: {enum: [user, human, assistant, bot]}, content: {type: string}}}
        turnsHistory: {type: array, description: Editors., items: {type: object}}
        disableRecordHistory: {type: boolean, description: Editors.}
        kbPreview: {type: boolean, description: Editors.}
        toolTest:
          type: object
          description: Editors.
          required: [mode]
          properties: {toolId: {type: string}, toolName: {type: string}, mode: {enum: [validate, generate-and-test]}}
    CancelRequest:
      type: object
      description: Sent on a socket whose turn is running.
      required: [prompt]
      properties: {prompt: {type: string, pattern: "^@cancel(:|$)"}}
    HistoryFrame:
      type: object
      description: The first frame, and the acknowledgement.
      required: [type, turns, seq]
      properties:
        type: {const: sync_chat_history}
        turns: {$ref: "#/components/schemas/History"}
        seq: {$ref: "#/components/schemas/Count"}
    ChunkFrame:
      type: object
      required: [type, chunk, chunkIndex, ui_engine, turnId]
      properties:
        type: {const: chunk}
        ui_engine: {type: boolean}
        chunk: {type: string, description: "With ui_engine, a TurnProps as JSON, which overwrites. Without, Markdown to append."}
        chunkIndex: {$ref: "#/components/schemas/Count"}
        turnId: {type: string}
    ChunkPatchFrame:
      allOf:
        - $ref: "#/components/schemas/Patch"
        - {type: object, required: [chunkIndex], properties: {chunkIndex: {$ref: "#/components/schemas/Count"}}}
    Patch:
      type: object
      description: The snapshot is the first head UTF-8 bytes of the one before, then insert, then its last tail bytes.
      required: [type, head, tail, insert, turnId]
      properties:
        type: {const: patch}
        head: {$ref: "#/components/schemas/Count"}
        tail: {$ref: "#/components/schemas/Count"}
        insert: {type: string}
        turnId: {type: string}
    ActionFrame:
      type: object
      required: [type, action]
      properties:
        type: {const: action}
        action:
          oneOf:
            - {type: object, required: [type], properties: {type: {const: request_handoff}}}
            - type: object
              required: [type, callId, tool, expiresAt]
              properties:
                type: {const: review_request}
                callId: {type: string}
                tool: {type: string}
                args: {description: Not for visitors.}
                ownerMayConfirm: {type: boolean}
                expiresAt: {$ref: "#/components/schemas/Time"}
            - type: object
              required: [type, name]
              properties: {type: {const: command}, callId: {type: string}, name: {type: string}, args: {}}
            - type: object
              required: [type, callId, toolMetadata]
              properties:
                type: {const: tool_call}
                callId: {type: string}
                toolMetadata:
                  type: object
                  description: Visitors get only toolName.
                  required: [toolName]
                  properties: {toolName: {type: string}, status: {$ref: "#/components/schemas/ToolStatus"}, input: {}, output: {}}
    DebugFrame:
      type: object
      description: Editors only.
      required: [type, debug]
      properties:
        type: {const: debug}
        debug:
          oneOf:
            - {type: object, required: [kind, rule, path], properties: {kind: {const: dropped}, rule: {type: string}, path: {type: string}}}
            - {type: object, required: [kind, message], properties: {kind: {const: note}, message: {type: string}}}
    MetadataFrame:
      type: object
      description: The last frame before a close with 1000.
      required: [type, metadata]
      properties:
        type: {const: metadata}
        metadata:
          type: object
          required: [turns, sources, inputTokens, outputTokens, llmUsed, state, seq, sessionId, handledBy, pendingReviews]
          properties:
            turns: {$ref: "#/components/schemas/History"}
            sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
            inputTokens: {$ref: "#/components/schemas/Count"}
            outputTokens: {$ref: "#/components/schemas/Count"}
            cachedTokens: {$ref: "#/components/schemas/Count"}
            llmUsed: {type: string}
            state: {$ref: "#/components/schemas/State"}
            seq: {$ref: "#/components/schemas/Count"}
            sessionId: {type: string}
            handledBy: {$ref: "#/components/schemas/HandledBy"}
            pendingReviews: {$ref: "#/components/schemas/Reviews"}
            preview: {type: boolean}
            turnId: {type: string}
            outcome: {$ref: "#/components/schemas/Outcome"}
            nodes: {$ref: "#/components/schemas/Strings"}

    # /watch
    Subscription:
      type: object
      description: Without sessionId it is agent-wide.
      required: [agentId]
      properties: {agentId: {type: string}, sessionId: {type: string}}
    Subscribe:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - type: object
          required: [type]
          properties:
            type: {const: subscribe}
            convoId: {type: string, description: Taken as sessionId if that is absent.}
            token: {type: string}
            after: {type: integer, minimum: 0, description: "Absent, only new events are sent."}
            patches: {type: boolean}
            summariesOnly: {type: boolean, description: Agent-wide; leaves out events and live turns.}
    Unsubscribe:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - {type: object, required: [type], properties: {type: {const: unsubscribe}, convoId: {type: string, description: As in subscribe.}}}
    SubscribedFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - type: object
          required: [type, seq]
          properties:
            type: {const: subscribed}
            seq: {$ref: "#/components/schemas/Count"}
            state: {$ref: "#/components/schemas/State"}
            handledBy: {$ref: "#/components/schemas/HandledBy"}
            pendingReviews: {$ref: "#/components/schemas/Reviews"}
    UnsubscribedFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - {type: object, required: [type], properties: {type: {const: unsubscribed}}}
    EventFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - {type: object, required: [type, sessionId, event], properties: {type: {const: event}, event: {$ref: "#/components/schemas/Event"}}}
    LiveFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - type: object
          required: [type, sessionId, turnId, turn]
          properties: {type: {const: live}, turnId: {type: string}, turn: {$ref: "#/components/schemas/TurnProps"}}
    LivePatchFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - $ref: "#/components/schemas/Patch"
    SessionFrame:
      type: object
      required: [type, session]
      properties: {type: {const: session}, session: {$ref: "#/components/schemas/Summary"}}
    ErasedFrame:
      allOf:
        - $ref: "#/components/schemas/Subscription"
        - {type: object, required: [type, sessionId], properties: {type: {const: erased}}}

    # Sessions
    Summary:
      type: object
      required: [sessionId, agentRid, state, handledBy, owner, seq, kind, preview, channel, createdAt, updatedAt, needsPerson]
      properties:
        sessionId: {type: string}
        agentRid: {type: string}
        state: {$ref: "#/components/schemas/State"}
        handledBy: {$ref: "#/components/schemas/HandledBy"}
        owner: {type: string, description: "A user, or `visitor` or `channel`."}
        subject: {type: string, description: A signed visitor's sub.}
        seq: {$ref: "#/components/schemas/Count"}
        kind: {$ref: "#/components/schemas/Kind"}
        preview: {type: boolean}
        channel: {type: string}
        markings: {$ref: "#/components/schemas/Strings"}
        userName: {type: string}
        excerpt: {type: string}
        nodeId: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        updatedAt: {$ref: "#/components/schemas/Time"}
        takenBy: {type: string}
        handoff: {$ref: "#/components/schemas/handoff_requested"}
        unknownWrites: {$ref: "#/components/schemas/Count"}
        needsPerson: {type: boolean}
    Event:
      type: object
      required: [seq, ts, type, data]
      properties: {seq: {type: integer, minimum: 1}, ts: {$ref: "#/components/schemas/Time"}, type: {type: string}, data: {type: object}}
      oneOf:
        - {required: [type], properties: {type: {const: session_created}, data: {$ref: "#/components/schemas/session_created"}}}
        - {required: [type], properties: {type: {const: user_message}, data: {$ref: "#/components/schemas/user_message"}}}
        - {required: [type], properties: {type: {const: trigger}, data: {$ref: "#/components/schemas/trigger"}}}
        - {required: [type], properties: {type: {const: turn_started}, data: {$ref: "#/components/schemas/turn_started"}}}
        - {required: [type], properties: {type: {const: agent_message}, data: {$ref: "#/components/schemas/agent_message"}}}
        - {required: [type], properties: {type: {const: turn_ended}, data: {$ref: "#/components/schemas/turn_ended"}}}
        - {required: [type], properties: {type: {const: error}, data: {$ref: "#/components/schemas/error"}}}
        - {required: [type], properties: {type: {const: cancel}, data: {$ref: "#/components/schemas/cancel"}}}
        - {required: [type], properties: {type: {const: tool_call}, data: {$ref: "#/components/schemas/tool_call"}}}
        - {required: [type], properties: {type: {const: review_request}, data: {$ref: "#/components/schemas/review_request"}}}
        - {required: [type], properties: {type: {const: review_decision}, data: {$ref: "#/components/schemas/review_decision"}}}
        - {required: [type], properties: {type: {const: tool_started}, data: {$ref: "#/components/schemas/tool_started"}}}
        - {required: [type], properties: {type: {const: remote_started}, data: {$ref: "#/components/schemas/remote_started"}}}
        - {required: [type], properties: {type: {const: remote_ended}, data: {$ref: "#/components/schemas/remote_ended"}}}
        - {required: [type], properties: {type: {const: tool_result}, data: {$ref: "#/components/schemas/tool_result"}}}
        - {required: [type], properties: {type: {const: output}, data: {$ref: "#/components/schemas/output"}}}
        - {required: [type], properties: {type: {const: handoff_requested}, data: {$ref: "#/components/schemas/handoff_requested"}}}
        - {required: [type], properties: {type: {const: takeover}, data: {$ref: "#/components/schemas/takeover"}}}
        - {required: [type], properties: {type: {const: handback}, data: {$ref: "#/components/schemas/handback"}}}
        - {required: [type], properties: {type: {const: human_message}, data: {$ref: "#/components/schemas/human_message"}}}
        - {required: [type], properties: {type: {const: node_entered}, data: {$ref: "#/components/schemas/node_entered"}}}
        - {required: [type], properties: {type: {const: rewind}, data: {$ref: "#/components/schemas/rewind"}}}
        - {required: [type], properties: {type: {const: completed}, data: {$ref: "#/components/schemas/completed"}}}
        - {required: [type], properties: {type: {const: delivery}, data: {$ref: "#/components/schemas/delivery"}}}
        - {required: [type], properties: {type: {const: consent}, data: {$ref: "#/components/schemas/consent"}}}
        - {required: [type], properties: {type: {const: channel_notice}, data: {$ref: "#/components/schemas/channel_notice"}}}

    # The data of each event, under the name of its type. Visitors get the required members and few others.
    session_created:
      type: object
      required: [kind]
      properties:
        owner: {type: string}
        subject: {type: string}
        kind: {$ref: "#/components/schemas/Kind"}
        origin: {type: string}
        markings: {$ref: "#/components/schemas/Strings"}
        inputs: {type: object}
        retrievalContext: {$ref: "#/components/schemas/RetrievalContext"}
        contactId: {type: string}
        seeded: {type: boolean}
    user_message:
      type: object
      required: [text, mid]
      properties:
        text: {type: string}
        mid: {type: string}
        images: {$ref: "#/components/schemas/Strings"}
        replyTo: {$ref: "#/components/schemas/ReplyTo"}
        submission:
          type: object
          required: [mid, submittedData]
          properties: {mid: {type: string}, submittedData: {$ref: "#/components/schemas/FieldValues"}, summary: {type: string}}
        inputs: {type: object, description: The session inputs that it changed.}
        shared: {$ref: "#/components/schemas/Shared"}
        options: {$ref: "#/components/schemas/TurnOptions"}
        interrupts: {type: boolean}
        answerAfter: {$ref: "#/components/schemas/Time"}
    trigger:
      type: object
      description: Starts a turn without a message.
      required: [name]
      properties:
        name: {type: string}
        inputs: {type: object}
        shared: {$ref: "#/components/schemas/Shared"}
        options: {$ref: "#/components/schemas/TurnOptions"}
    turn_started:
      type: object
      required: [turnId, attempt]
      properties:
        turnId: {type: string}
        attempt: {type: integer, minimum: 1}
        handovers: {type: integer, description: How many earlier attempts ended because their node was shut down.}
        through: {type: integer, description: The seq up to which the turn answers.}
    agent_message:
      allOf:
        - $ref: "#/components/schemas/Report"
        - type: object
          required: [turn, uiEngine]
          properties:
            turn: {$ref: "#/components/schemas/TurnProps"}
            uiEngine: {type: boolean}
            incomplete: {type: boolean}
            dropped:
              type: array
              description: Editors only.
              items: {type: object, required: [rule, path], properties: {rule: {type: string}, path: {type: string}}}
            sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
    turn_ended:
      description: Ends a turn that has nothing to show.
      allOf:
        - $ref: "#/components/schemas/Report"
        - {type: object, properties: {reason: {type: string}}}
    error:
      type: object
      required: [code, message]
      properties: {code: {$ref: "#/components/schemas/Code"}, message: {type: string}, turnId: {type: string}}
    cancel:
      type: object
      required: [reason]
      properties: {reason: {type: string}, by: {type: string}}
    tool_call:
      type: object
      required: [callId, tool, args, turnId]
      properties:
        callId: {type: string}
        tool: {type: string}
        args: {type: [object, string], description: A string if the model wrote no JSON object.}
        turnId: {type: string}
        step: {type: string, description: The first of the calls that the model made together.}
        nodeId: {type: string}
        write: {type: boolean}
        remote: {type: boolean, description: "A remote agent's call of its own tool, which Turnway does not run."}
        runId: {type: string, description: The remote agent's run that made the call.}
        remoteId: {type: string, description: The remote agent's own id for the call.}
        said:
          type: array
          description: Editors only. Not sanitized.
          items: {type: object, properties: {text: {type: string}, fixed: {type: boolean}}}
        extra: {description: Editors only. The provider's own state.}
        stepExtra: {description: Editors only. The provider's own state.}
    review_request:
      type: object
      required: [callId, tool, ownerMayConfirm, expiresAt]
      properties:
        callId: {type: string}
        tool: {type: string}
        args: {type: object}
        ownerMayConfirm: {type: boolean}
        expiresAt: {$ref: "#/components/schemas/Time"}
        remote: {type: boolean, description: It is a remote agent's approval.}
        message: {type: string, description: Not for visitors. What the remote agent says about the call.}
    review_decision:
      type: object
      required: [callId, decision]
      properties: {callId: {type: string}, decision: {$ref: "#/components/schemas/Decision"}, by: {type: string}, reason: {type: string}}
    tool_started:
      type: object
      description: A write is about to be sent, and is never sent again.
      required: [callId]
      properties: {callId: {type: string}}
    tool_result:
      type: object
      required: [callId, tool, status, output]
      properties:
        callId: {type: string}
        tool: {type: string}
        status: {$ref: "#/components/schemas/ToolStatus"}
        output: {}
        simulated: {type: boolean}
        durationMs: {$ref: "#/components/schemas/Count"}
        grounds: {type: boolean, description: The output's URLs are grounded.}
    remote_started:
      type: object
      description: A remote agent is connected, and is about to be sent a run.
      required: [turnId, runId]
      properties:
        turnId: {type: string}
        runId: {type: string}
        resumes: {type: boolean, description: "The run carries decisions on the agent's approvals, and no new input."}
    remote_ended:
      type: object
      description: A remote agent's run has ended. A run whose node stopped has no such event.
      required: [turnId, runId]
      properties:
        turnId: {type: string}
        runId: {type: string}
        stateSaved: {type: boolean, description: The run changed the agent's AG-UI state.}
    output:
      type: object
      required: [kind, name, value]
      properties: {kind: {enum: [command, variable]}, name: {type: string}, value: {}, callId: {type: string}}
    handoff_requested: {type: object, properties: {reason: {type: string}, to: {type: string}}}
    takeover: {type: object, properties: {by: {type: string}}}
    handback: {type: object, properties: {by: {type: string}}}
    human_message:
      type: object
      required: [text, mid, turn]
      properties:
        text: {type: string, description: "As typed. Show turn, which is sanitized."}
        mid: {type: string}
        by: {type: string}
        turn: {$ref: "#/components/schemas/TurnProps"}
    node_entered:
      type: object
      required: [nodeId, turnId]
      properties: {nodeId: {type: string}, turnId: {type: string}, waits: {type: boolean}, until: {$ref: "#/components/schemas/Time"}}
    rewind: {type: object, required: [nodeId], properties: {nodeId: {type: string}, by: {type: string}}}
    completed: {type: object, properties: {}}
    delivery:
      type: object
      description: How far one of the messages that carry an event to WhatsApp or SMS has come. Its last is its state.
      required: [of, part, parts, status]
      properties:
        of: {type: integer, description: The event's seq.}
        part: {type: integer}
        parts: {type: integer}
        status: {enum: [retrying, unknown, accepted, sent, suppressed, failed, delivered, read]}
        messageId: {type: string}
        code: {type: integer, description: The service's own error code.}
        reason: {type: string}
        segments: {type: integer}
        template: {type: string}
    consent:
      type: object
      required: [optedOut]
      properties: {optedOut: {type: boolean}, keyword: {type: string}}
    channel_notice:
      type: object
      description: A message that no model sees, with its automatic answer.
      required: [kind]
      properties: {kind: {enum: [help, unsupported, stopped, started, opted_out]}, received: {type: string}, text: {type: string}}

    Report:
      type: object
      required: [turnId, outcome]
      properties:
        turnId: {type: string}
        outcome: {$ref: "#/components/schemas/Outcome"}
        model: {type: string}
        inputTokens: {$ref: "#/components/schemas/Count"}
        outputTokens: {$ref: "#/components/schemas/Count"}
        cachedTokens: {$ref: "#/components/schemas/Count"}
        firstFrameMs: {$ref: "#/components/schemas/Count"}
        durationMs: {$ref: "#/components/schemas/Count"}
        nodes: {$ref: "#/components/schemas/Strings"}
        notes: {$ref: "#/components/schemas/Strings"}
        omitted:
          type: array
          description: Editors only. What the provider refused in this turn, which later turns leave out too.
          items:
            type: object
            required: [what, from, through]
            properties:
              what: {enum: [image_links, images, calls, messages]}
              from: {type: integer, description: The seq at which the first of the turns started.}
              through: {type: integer, description: The seq at which the last of them started.}
              tentative: {type: boolean, description: "The cause may have been an outage, so it holds only once a later turn is refused too."}
    Shared:
      type: array
      description: Names the inputs that the model is given from now on, even without a placeholder.
      items: {type: string}
    TurnOptions:
      type: object
      properties:
        origin: {type: string}
        plain: {type: boolean}
        asFlow: {type: boolean}
        overridden: {type: boolean}
        traceparent: {type: string}
        addressDigest: {type: string, description: "A hash that lets a flow's timers count against the visitor's address."}
    Source:
      type: object
      required: [documentId, document, score]
      properties:
        documentId: {type: string}
        document: {type: string}
        library: {type: string}
        title: {type: string}
        url: {type: string}
        score: {type: number}
        urls: {$ref: "#/components/schemas/Strings"}
    ReplyTo:
      type: object
      properties:
        messageId: {type: string}
        messageContent: {type: string}
        messageFrom: {type: string}
        messageIndex: {type: integer}
        turnIndex: {type: integer}
    RetrievalContext:
      type: object
      description: An absent list allows all, and an empty one none.
      properties: {documents: {$ref: "#/components/schemas/Strings"}, objects: {$ref: "#/components/schemas/Strings"}}
    Reviews: {type: array, items: {$ref: "#/components/schemas/review_request"}}
    State: {enum: [running, awaiting_input, awaiting_review, completed, cancelled]}
    HandledBy: {enum: [bot, human]}
    Kind: {enum: [live, preview, sandbox]}
    Decision: {enum: [confirm, reject]}
    Outcome: {enum: [answered, review, cancelled, interrupted, taken_over, blocked, failed]}
    ToolStatus: {enum: [ok, error, rejected, skipped, cancelled, unknown]}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {$ref: "#/components/schemas/Code"}
        message: {type: string, minLength: 1}
        details:
          type: object
          additionalProperties: true
          properties:
            path: {type: string, description: Of the faulty value.}
            limit: {type: string, description: The setting that refused.}
            retryAfterSeconds: {type: integer}
            decision: {$ref: "#/components/schemas/Decision"}
    Code:
      enum: [INVALID_REQUEST, UNAUTHORIZED, FORBIDDEN, NOT_FOUND, CONFLICT, WRONG_REGION, TOO_LARGE, MODEL_ERROR, TIMEOUT,
        INTERNAL, RESTARTING, BUSY, RATE_LIMITED, UNAVAILABLE]
    Count: {type: integer, minimum: 0}
    Strings: {type: array, items: {type: string}}
    Time: {type: string, format: date-time}

    # Turns
    History: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/TurnProps"}}
    TurnProps:
      type: object
      required: [from, ts, messages]
      properties:
        from: {enum: [bot, human]}
        ts: {type: integer, description: Unix seconds.}
        modelId: {type: string}
        handledBy: {const: human, description: Marks the reply of a person who took over.}
        replyTo: {$ref: "#/components/schemas/ReplyTo"}
        messages:
          type: array
          items:
            type: object
            required: [from, type, ts, mid, item]
            properties:
              from: {enum: [bot, human]}
              type: {type: string, description: The item's.}
              ts: {type: integer}
              mid: {type: string, minLength: 1}
              item: {$ref: "#/components/schemas/Item"}
    Item:
      type: object
      required: [type, payload]
      properties: {type: {type: string}, payload: {type: object}}
      oneOf:
        - {required: [type], properties: {type: {const: text}, payload: {$ref: "#/components/schemas/Text"}}}
        - {required: [type], properties: {type: {const: choice}, payload: {$ref: "#/components/schemas/Choice"}}}
        - {required: [type], properties: {type: {const: visual}, payload: {$ref: "#/components/schemas/Visual"}}}
        - {required: [type], properties: {type: {const: cardV2}, payload: {$ref: "#/components/schemas/Card"}}}
        - {required: [type], properties: {type: {const: carousel}, payload: {$ref: "#/components/schemas/Carousel"}}}
        - {required: [type], properties: {type: {const: iFrame}, payload: {$ref: "#/components/schemas/IFrame"}}}
        - {required: [type], properties: {type: {const: form}, payload: {$ref: "#/components/schemas/Form"}}}
        - {required: [type], properties: {type: {const: input}, payload: {$ref: "#/components/schemas/Input"}}}
    Text: {type: object, required: [message], properties: {message: {type: string}}}
    Choice: {type: object, required: [buttons], properties: {buttons: {$ref: "#/components/schemas/Buttons"}}}
    Visual: {type: object, required: [image], properties: {image: {type: string}}}
    Card:
      type: object
      required: [title]
      properties:
        title: {type: string}
        imageUrl: {type: string}
        description: {type: object, required: [text], properties: {text: {type: string}}}
        buttons: {$ref: "#/components/schemas/Buttons"}
    Carousel: {type: object, required: [cards], properties: {cards: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Card"}}}}
    IFrame: {type: object, required: [layout, url], properties: {layout: {enum: [vertical, horizontal]}, url: {type: string}}}
    Form:
      type: object
      required: [fields, onSubmit]
      properties:
        title: {type: string}
        description: {type: string}
        fields: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Field"}}
        submitButton: {type: object, properties: {label: {type: string}, style: {enum: [primary, secondary, success, warning, danger]}}}
        onSubmit: {type: object, required: [type], properties: {type: {const: submit_form}, message: {type: string}}}
        isSubmitted: {type: boolean}
        submittedData: {$ref: "#/components/schemas/FieldValues"}
    Input:
      type: object
      required: [field, onSubmit]
      properties:
        field: {$ref: "#/components/schemas/Field"}
        submitOnEnter: {type: boolean}
        onSubmit: {type: object, required: [type], properties: {type: {const: submit_input}, message: {type: string}}}
        isSubmitted: {type: boolean}
        submittedValue: {}
    Buttons:
      type: array
      minItems: 1
      items:
        type: object
        required: [name, request]
        properties:
          name: {type: string}
          request:
            type: object
            required: [type, payload]
            properties:
              type: {enum: [text, open_url]}
              payload: {type: object, properties: {message: {type: string}, url: {type: string}}}
    Field:
      type: object
      required: [id, type, label]
      properties:
        id: {type: string}
        type: {enum: [text, email, password, number, tel, url, textarea, select, checkbox, radio, date, time, datetime-local, file]}
        label: {type: string}
        placeholder: {type: string}
        required: {type: boolean}
        defaultValue: {type: [string, number, boolean]}
        options:
          type: array
          items: {type: object, required: [value, label], properties: {value: {type: string}, label: {type: string}}}
        validation:
          type: object
          properties:
            minLength: {type: integer}
            maxLength: {type: integer}
            min: {type: number}
            max: {type: number}
            pattern: {type: string}
            errorMessage: {type: string}
    FieldValues:
      type: array
      items: {type: object, required: [field_id], properties: {field_id: {type: string}, value: {}}}
