--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: agents; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.agents (
    id text NOT NULL,
    account text NOT NULL,
    revision bigint NOT NULL,
    definition bytea NOT NULL
);


--
-- Name: api_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.api_keys (
    id text NOT NULL,
    hash text NOT NULL,
    account text NOT NULL,
    grants text NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: assignments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.assignments (
    account text NOT NULL,
    holder text NOT NULL,
    seller text NOT NULL
);


--
-- Name: calendars; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.calendars (
    account text NOT NULL,
    version bigint NOT NULL
);


--
-- Name: channel_addresses; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.channel_addresses (
    address text NOT NULL,
    sender text NOT NULL,
    user_id text NOT NULL
);


--
-- Name: channel_messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.channel_messages (
    channel text NOT NULL,
    id text NOT NULL,
    session bigint NOT NULL,
    seq bigint NOT NULL,
    part bigint NOT NULL,
    parts bigint NOT NULL
);


--
-- Name: channel_senders; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.channel_senders (
    id text NOT NULL,
    heard_at bigint NOT NULL,
    opted_out bigint DEFAULT 0 NOT NULL,
    consent_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: connector_credentials; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.connector_credentials (
    account text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL,
    connector text NOT NULL,
    origin text NOT NULL,
    token bytea NOT NULL
);


--
-- Name: contacts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.contacts (
    id text NOT NULL,
    account text NOT NULL,
    origin text,
    sandbox bigint NOT NULL,
    tags text NOT NULL,
    search text NOT NULL,
    data text NOT NULL
);


--
-- Name: event_tags; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.event_tags (
    session bigint NOT NULL,
    tag text NOT NULL,
    seq bigint NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.events (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    ts bigint NOT NULL,
    type text NOT NULL,
    data text NOT NULL,
    private bytea
);


--
-- Name: knowledge_changes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.knowledge_changes (
    agent text NOT NULL,
    tick bigint NOT NULL
);


--
-- Name: knowledge_clock; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.knowledge_clock (
    id bigint NOT NULL,
    tick bigint NOT NULL
);


--
-- Name: knowledge_documents; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.knowledge_documents (
    agent text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    library text NOT NULL,
    tick bigint NOT NULL,
    updated_at bigint NOT NULL,
    content bytea NOT NULL
);


--
-- Name: knowledge_embeddings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.knowledge_embeddings (
    agent text NOT NULL,
    document text NOT NULL,
    hash text NOT NULL,
    vector bytea NOT NULL
);


--
-- Name: meetings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.meetings (
    id text NOT NULL,
    account text NOT NULL,
    seller text NOT NULL,
    contact text NOT NULL,
    starts_at bigint NOT NULL,
    ends_at bigint NOT NULL,
    data text NOT NULL
);


--
-- Name: nodes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.nodes (
    id text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: opportunities; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.opportunities (
    id text NOT NULL,
    contact text NOT NULL,
    ordinal bigint NOT NULL,
    data text NOT NULL
);


--
-- Name: outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.outbox (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    part bigint DEFAULT 1 NOT NULL,
    parts bigint DEFAULT 1 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    sending bigint DEFAULT 0 NOT NULL,
    due_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: rotations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.rotations (
    account text NOT NULL,
    pool text NOT NULL,
    seller text NOT NULL
);


--
-- Name: sandboxes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sandboxes (
    session text NOT NULL,
    account text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL,
    key_id text NOT NULL,
    seat bigint,
    state text NOT NULL,
    reported bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: schema_versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.schema_versions (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


--
-- Name: schema_versions_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.schema_versions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.schema_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    id bigint NOT NULL,
    account text NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    owner text NOT NULL,
    seq bigint NOT NULL,
    stamp bigint NOT NULL,
    status text NOT NULL,
    checkpoint text NOT NULL,
    lease_node text,
    lease_token bigint NOT NULL,
    live bigint NOT NULL,
    wake_at bigint,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);


--
-- Name: settings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: slots; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.slots (
    id text NOT NULL,
    account text NOT NULL,
    agent text NOT NULL,
    holder text NOT NULL,
    offer text NOT NULL,
    seller text NOT NULL,
    starts_at bigint NOT NULL,
    ends_at bigint NOT NULL,
    held_until bigint NOT NULL
);


--
-- Name: token_usage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.token_usage (
    day bigint NOT NULL,
    account text NOT NULL,
    agent text NOT NULL,
    tokens bigint NOT NULL
);


--
-- Name: uploads; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.uploads (
    id text NOT NULL,
    session bigint NOT NULL,
    size bigint NOT NULL,
    expires_at bigint,
    name text NOT NULL,
    content_type text NOT NULL,
    content bytea NOT NULL
);


--
-- Data for Name: agents; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.agents VALUES ('shop', 'default', 7587565857997878555, '\x5e1962f392062d9efffc7d869a101c60eefa89174fe8932f4964ec4abe616ebfc370bdb21cc91e0ade931968be67de66db3a96f3ca857eb27db9b6f538a4e1029d54df7d2ca53b1960257e3cd5ea25fc70df6b9280935bf0b3409c7145c039bc75218c4175213d971774fad26fc32469ef6d547d19c36d8a6a7beaf846b56e4446259041b78740b0234a6b91df2e299c81bd86477c948d6bf34e31c2a517b0eef80ff0ab43459b4bd132125180db0b1e66088a435e5d0d1e57ed6fa023fa8de14e5c77fb06391ed6e8cd3634a4cf888b1e309db8e34851c86f48e04985cfca50877b4f458423c3ad0b3c81d69550df73ccaa48a57c6a1b2fdf9046300790ecf0d5bcf89243702c9b69ae6766480f8d200ea9a4c977f8d19e3ff05d622a39ba94e456abd3adc41e3b1d28fdc8a4c64f353d02e24af2379e654d1786740aa1bb875dfb8f5a029980369a3db84de7eb4a121c78a54101bc14c826373e4cacef22c93ec9df0d1e49d79a10111640f622cb66dd1936315255e33228d6b6ee97e26b62d08379c53c59b7707991dde83ec7e7fd01f52bf5dee9ec560d05eb64e0670d609726f40c2d6323a8c336a0e670b969af811297ca7ed7129e88709a914885d14ddb9a4e47c237b7060a41a0e8a6e5ec006a13761de33f410fc6e5a782ea17f60b28e3ec6e60f3dc89');


--
-- Data for Name: api_keys; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.api_keys VALUES ('key_hsba7nndjee5', '4cfb17fa7bfd2bc38e0bf57ffa08e28ba27dbcf19e73d6d61905deec436c23c3', 'default', '{"label":"sample","user":"bo","account":"default","admin":true,"scopes":["agent_tools:execute"]}', 1798502696549);


--
-- Data for Name: assignments; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: calendars; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: channel_addresses; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: channel_messages; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: channel_senders; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: connector_credentials; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: contacts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.contacts VALUES ('con_1a2bf1d46acdmkj4aede4emgk', 'default', NULL, 0, '
tea
', '
sample contact

contact@shop.example

', '{"id":"con_1a2bf1d46acdmkj4aede4emgk","name":"Sample Contact","company":"","email":"contact@shop.example","phone":"","source":"","attribution":{},"tags":["tea"],"fields":{},"created_at":"2026-12-29T00:04:56Z","updated_at":"2026-12-29T00:04:56Z"}');


--
-- Data for Name: event_tags; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.event_tags VALUES (1885866763631049903, '=input:Hello', 2);
INSERT INTO public.event_tags VALUES (1885866763631049903, '=input:Which teas?', 5);
INSERT INTO public.event_tags VALUES (1885866763649924272, '=input:Tag me', 2);
INSERT INTO public.event_tags VALUES (1885866763649924272, '=review:call_cxsj2vyfutytygp6di4g', 5);


--
-- Data for Name: events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.events VALUES (1885866763631049903, 1, 1798502696639, 'session_created', '{"owner":"bo","kind":"live"}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 2, 1798502696639, 'user_message', '{"text":"Hello","mid":"Hello"}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 3, 1798502696639, 'turn_started', '{"turnId":"tuzslunv7gkxcme6rpt2l","attempt":1,"through":2}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 4, 1798502696643, 'agent_message', '{"turnId":"tuzslunv7gkxcme6rpt2l","outcome":"answered","model":"mock-model","inputTokens":11,"outputTokens":7,"firstFrameMs":1,"durationMs":1,"turn":{"from":"bot","ts":1798502696,"modelId":"mock-model","messages":[{"from":"bot","type":"text","ts":1798502696,"mid":"tuzslunv7gkxcme6rpt2l-0","item":{"type":"text","payload":{"message":"Olá! 你好 🍵"}}}]},"uiEngine":false,"dropped":[]}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 5, 1798502696646, 'user_message', '{"text":"Which teas?","mid":"Which teas?"}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 6, 1798502696646, 'turn_started', '{"turnId":"ti472koy64co2pyqotdw3","attempt":1,"through":5}', NULL);
INSERT INTO public.events VALUES (1885866763631049903, 7, 1798502696655, 'agent_message', '{"turnId":"ti472koy64co2pyqotdw3","outcome":"answered","model":"mock-model","inputTokens":11,"outputTokens":7,"firstFrameMs":7,"durationMs":7,"turn":{"from":"bot","ts":1798502696,"modelId":"mock-model","messages":[{"from":"bot","type":"text","ts":1798502696,"mid":"ti472koy64co2pyqotdw3-0","item":{"type":"text","payload":{"message":"We have **three** kinds."}}}]},"uiEngine":false,"dropped":[]}', NULL);
INSERT INTO public.events VALUES (1885866763649924272, 1, 1798502696657, 'session_created', '{"owner":"bo","kind":"live"}', NULL);
INSERT INTO public.events VALUES (1885866763649924272, 2, 1798502696657, 'user_message', '{"text":"Tag me","mid":"Tag me"}', NULL);
INSERT INTO public.events VALUES (1885866763649924272, 3, 1798502696657, 'turn_started', '{"turnId":"t2mdejlie4xwsuz5nlrui","attempt":1,"through":2}', NULL);
INSERT INTO public.events VALUES (1885866763649924272, 4, 1798502696661, 'tool_call', '{"callId":"call_cxsj2vyfutytygp6di4g","tool":"add_tag","args":{"tags":["reviewed"]},"turnId":"t2mdejlie4xwsuz5nlrui","step":"call_cxsj2vyfutytygp6di4g","write":true}', NULL);
INSERT INTO public.events VALUES (1885866763649924272, 5, 1798502696663, 'review_request', '{"callId":"call_cxsj2vyfutytygp6di4g","tool":"add_tag","args":{"tags":["reviewed"]},"ownerMayConfirm":false,"expiresAt":"2126-12-05T00:04:56.663Z"}', '\x426d4cdfdb59d72e8bc1f18a516e783df8242d7e50f42a521dcff70b8d878a732d813a2132d50bb751ccb70f7a96999490f85f4b29fff1bb89b0a71397b611be6069bc8906f17f1321e383ae9a477a1dcf2f28438a4e7e13b6797e139d3cbb676be6266a526a21106d8966110ff7ba75bdb251737b180263e283301fd80ddad7590747bdfe8a4b6760720f084ba4df72afd4aa3e63a5027d8d43941b4801c196c250b3586e163db060f9b149db54c0b1dbd296b4f5e989bc431142424120d32d9963fc06c9d08e25377be724413103ada27eda354441857b404cc10329a9f3bc9e5a22ef67a878ea64d43cc09417a48fc67d24b61d2c455c9ed486c151f7162921ddf93dd908db9bcccb05d3d0104eb361f6b639b55cdee39dfb5f365b3754972ee97481ba44acdc6947a3f8704caee15cec1456ab656b3de04353a25b7b58027898cd01620a23d4fcafaa9565cbef8ee39ae81cda37e9e1ddad74c5ea533d06bb6fa290b246fa6b87fc8b0c7cd09c248555196a31fe162e1b4d4e99a85cad10de729db07bc0a001e29cb8a6447c7804d490a751e59c73b3ba8a06');
INSERT INTO public.events VALUES (1885866763649924272, 6, 1798502696663, 'agent_message', '{"turnId":"t2mdejlie4xwsuz5nlrui","outcome":"review","model":"mock-model","inputTokens":11,"outputTokens":7,"durationMs":5,"turn":{"from":"bot","ts":1798502696,"modelId":"mock-model","messages":[{"from":"bot","type":"text","ts":1798502696,"mid":"t2mdejlie4xwsuz5nlrui-0","item":{"type":"text","payload":{"message":"This needs approval first. I will carry on as soon as it is decided."}}}]},"uiEngine":false,"dropped":[]}', NULL);


--
-- Data for Name: knowledge_changes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.knowledge_changes VALUES ('shop', 1);


--
-- Data for Name: knowledge_clock; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.knowledge_clock VALUES (1, 1);


--
-- Data for Name: knowledge_documents; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.knowledge_documents VALUES ('shop', 'doc_2f1bc10092875725', 'brewing.md', 'documents', 1, 1798502696601, '\x232042726577696e670a0a5374656570206f6f6c6f6e6720666f7220666f7572206d696e757465732e');


--
-- Data for Name: knowledge_embeddings; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: meetings; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: nodes; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: opportunities; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.opportunities VALUES ('opp_1a2bf1d46b54bo6nmegeo576s', 'con_1a2bf1d46acdmkj4aede4emgk', 0, '{"id":"opp_1a2bf1d46b54bo6nmegeo576s","contact_id":"con_1a2bf1d46acdmkj4aede4emgk","title":"Tea for the office","stage":"new","value":0,"currency":"","created_at":"2026-12-29T00:04:56Z","updated_at":"2026-12-29T00:04:56Z"}');


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: rotations; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sandboxes; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: schema_versions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.schema_versions VALUES (1, 0, true, '2026-12-29 00:04:56.205942');
INSERT INTO public.schema_versions VALUES (2, 1, true, '2026-12-29 00:04:56.211061');
INSERT INTO public.schema_versions VALUES (3, 2, true, '2026-12-29 00:04:56.220784');
INSERT INTO public.schema_versions VALUES (4, 3, true, '2026-12-29 00:04:56.225304');
INSERT INTO public.schema_versions VALUES (5, 4, true, '2026-12-29 00:04:56.230152');
INSERT INTO public.schema_versions VALUES (6, 5, true, '2026-12-29 00:04:56.231793');
INSERT INTO public.schema_versions VALUES (7, 6, true, '2026-12-29 00:04:56.241336');
INSERT INTO public.schema_versions VALUES (8, 7, true, '2026-12-29 00:04:56.243465');
INSERT INTO public.schema_versions VALUES (9, 8, true, '2026-12-29 00:04:56.247673');
INSERT INTO public.schema_versions VALUES (10, 9, true, '2026-12-29 00:04:56.249647');


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sessions VALUES (1885866763631049903, 'default', 'shop', 'chat', 'bo', 7, 6772400497667689507, 'awaiting_input', '{"v":2,"owner":"bo","kind":"live","input":{"seq":5},"excerpt":"Which teas?"}', NULL, 0, 0, NULL, 1798502696639, 1798502696655);
INSERT INTO public.sessions VALUES (1885866763649924272, 'default', 'shop', 'review', 'bo', 6, 7556303243375173591, 'awaiting_review', '{"v":2,"owner":"bo","kind":"live","input":{"seq":2},"calls":[{"id":"call_cxsj2vyfutytygp6di4g","tool":"add_tag","review":5,"expiresAt":"2126-12-05T00:04:56.663Z"}],"excerpt":"Tag me"}', NULL, 0, 0, 4952102696663, 1798502696657, 1798502696663);


--
-- Data for Name: settings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.settings VALUES ('database_id', 'sdclolds7pznteoh');
INSERT INTO public.settings VALUES ('data_key', 'wrapped:1b1e2015f368b3743a1cad47b99bce4536226a0cf15f4cc3f263ff79582dee7659f0bc9e1fade6cf10907c83501eac9c75329ff94a46c85e52efd918');


--
-- Data for Name: slots; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: token_usage; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.token_usage VALUES (20816, 'default', 'shop', 54);


--
-- Data for Name: uploads; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: schema_versions_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.schema_versions_id_seq', 10, true);


--
-- Name: agents agents_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);


--
-- Name: api_keys api_keys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);


--
-- Name: assignments assignments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.assignments
    ADD CONSTRAINT assignments_pkey PRIMARY KEY (account, holder);


--
-- Name: calendars calendars_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.calendars
    ADD CONSTRAINT calendars_pkey PRIMARY KEY (account);


--
-- Name: channel_addresses channel_addresses_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channel_addresses
    ADD CONSTRAINT channel_addresses_pkey PRIMARY KEY (address);


--
-- Name: channel_messages channel_messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channel_messages
    ADD CONSTRAINT channel_messages_pkey PRIMARY KEY (channel, id);


--
-- Name: channel_senders channel_senders_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channel_senders
    ADD CONSTRAINT channel_senders_pkey PRIMARY KEY (id);


--
-- Name: connector_credentials connector_credentials_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.connector_credentials
    ADD CONSTRAINT connector_credentials_pkey PRIMARY KEY (account, agent, owner, connector);


--
-- Name: contacts contacts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.contacts
    ADD CONSTRAINT contacts_pkey PRIMARY KEY (id);


--
-- Name: event_tags event_tags_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.event_tags
    ADD CONSTRAINT event_tags_pkey PRIMARY KEY (session, tag);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (session, seq);


--
-- Name: knowledge_changes knowledge_changes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.knowledge_changes
    ADD CONSTRAINT knowledge_changes_pkey PRIMARY KEY (agent);


--
-- Name: knowledge_clock knowledge_clock_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.knowledge_clock
    ADD CONSTRAINT knowledge_clock_pkey PRIMARY KEY (id);


--
-- Name: knowledge_documents knowledge_documents_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.knowledge_documents
    ADD CONSTRAINT knowledge_documents_pkey PRIMARY KEY (agent, id);


--
-- Name: knowledge_embeddings knowledge_embeddings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.knowledge_embeddings
    ADD CONSTRAINT knowledge_embeddings_pkey PRIMARY KEY (agent, document, hash);


--
-- Name: meetings meetings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.meetings
    ADD CONSTRAINT meetings_pkey PRIMARY KEY (id);


--
-- Name: nodes nodes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);


--
-- Name: opportunities opportunities_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.opportunities
    ADD CONSTRAINT opportunities_pkey PRIMARY KEY (id);


--
-- Name: outbox outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (session, seq);


--
-- Name: rotations rotations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.rotations
    ADD CONSTRAINT rotations_pkey PRIMARY KEY (account, pool);


--
-- Name: sandboxes sandboxes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sandboxes
    ADD CONSTRAINT sandboxes_pkey PRIMARY KEY (session);


--
-- Name: schema_versions schema_versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);


--
-- Name: settings settings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (name);


--
-- Name: slots slots_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (id);


--
-- Name: token_usage token_usage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.token_usage
    ADD CONSTRAINT token_usage_pkey PRIMARY KEY (day, account, agent);


--
-- Name: uploads uploads_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (id);


--
-- Name: agents_by_account; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX agents_by_account ON public.agents USING btree (account, id);


--
-- Name: api_keys_by_account; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX api_keys_by_account ON public.api_keys USING btree (account);


--
-- Name: api_keys_by_hash; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX api_keys_by_hash ON public.api_keys USING btree (hash);


--
-- Name: channel_messages_by_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX channel_messages_by_session ON public.channel_messages USING btree (session);


--
-- Name: contacts_by_account; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX contacts_by_account ON public.contacts USING btree (account, sandbox, id);


--
-- Name: contacts_by_origin; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX contacts_by_origin ON public.contacts USING btree (account, origin);


--
-- Name: knowledge_changes_by_tick; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX knowledge_changes_by_tick ON public.knowledge_changes USING btree (tick);


--
-- Name: meetings_by_contact; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX meetings_by_contact ON public.meetings USING btree (contact, starts_at);


--
-- Name: meetings_by_seller; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX meetings_by_seller ON public.meetings USING btree (account, seller, ends_at);


--
-- Name: opportunities_by_contact; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX opportunities_by_contact ON public.opportunities USING btree (contact, ordinal);


--
-- Name: sandboxes_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sandboxes_by_expiry ON public.sandboxes USING btree (expires_at);


--
-- Name: sandboxes_by_seat; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX sandboxes_by_seat ON public.sandboxes USING btree (key_id, seat);


--
-- Name: sessions_by_activity; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sessions_by_activity ON public.sessions USING btree (account, agent, updated_at, id);


--
-- Name: sessions_by_lease; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sessions_by_lease ON public.sessions USING btree (lease_node) WHERE (lease_node IS NOT NULL);


--
-- Name: sessions_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX sessions_by_name ON public.sessions USING btree (account, agent, name);


--
-- Name: sessions_by_wake; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sessions_by_wake ON public.sessions USING btree (wake_at) WHERE (wake_at IS NOT NULL);


--
-- Name: slots_by_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX slots_by_end ON public.slots USING btree (account, ends_at);


--
-- Name: slots_by_hold; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX slots_by_hold ON public.slots USING btree (account, seller, held_until);


--
-- Name: slots_by_holder; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX slots_by_holder ON public.slots USING btree (account, holder, seller, starts_at, ends_at);


--
-- Name: uploads_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX uploads_by_expiry ON public.uploads USING btree (expires_at) WHERE (expires_at IS NOT NULL);


--
-- Name: uploads_by_session; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX uploads_by_session ON public.uploads USING btree (session, size);


--
-- Name: channel_messages channel_messages_session_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.channel_messages
    ADD CONSTRAINT channel_messages_session_fkey FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;


--
-- Name: meetings meetings_contact_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.meetings
    ADD CONSTRAINT meetings_contact_fkey FOREIGN KEY (contact) REFERENCES public.contacts(id) ON DELETE CASCADE;


--
-- Name: opportunities opportunities_contact_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.opportunities
    ADD CONSTRAINT opportunities_contact_fkey FOREIGN KEY (contact) REFERENCES public.contacts(id) ON DELETE CASCADE;


--
-- Name: outbox outbox_session_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_session_fkey FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;


--
-- Name: uploads uploads_session_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_session_fkey FOREIGN KEY (session) REFERENCES public.sessions(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


