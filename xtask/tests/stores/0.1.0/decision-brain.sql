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
-- Name: brain_aliases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_aliases (
    key bigint NOT NULL,
    entity bigint NOT NULL,
    name text NOT NULL,
    entity_type text NOT NULL,
    normal_form text NOT NULL,
    name_key bigint NOT NULL,
    first_word_key bigint NOT NULL
);


--
-- Name: brain_citations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_citations (
    decision bigint NOT NULL,
    marker bigint NOT NULL,
    fact bigint NOT NULL,
    lane bigint,
    is_watched bigint NOT NULL,
    trouble text,
    rival bigint,
    series bigint
);


--
-- Name: brain_contradictions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_contradictions (
    number bigint NOT NULL,
    id text NOT NULL,
    lane bigint NOT NULL,
    detected_at bigint NOT NULL,
    resolution text
);


--
-- Name: brain_counters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_counters (
    name text NOT NULL,
    last bigint NOT NULL
);


--
-- Name: brain_decision_sources; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_decision_sources (
    source bigint NOT NULL,
    decision bigint NOT NULL
);


--
-- Name: brain_decisions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_decisions (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    question text NOT NULL,
    proposal text,
    as_of bigint,
    asked_by text NOT NULL,
    asked_at bigint NOT NULL,
    status text NOT NULL,
    finalization text,
    amendments text NOT NULL,
    needs_review bigint NOT NULL,
    horizon bigint NOT NULL,
    brief text NOT NULL
);


--
-- Name: brain_entities; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_entities (
    key bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    entity_type text NOT NULL
);


--
-- Name: brain_facts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_facts (
    number bigint NOT NULL,
    id text NOT NULL,
    lineage bigint NOT NULL,
    claim bigint NOT NULL,
    source bigint NOT NULL,
    is_own bigint NOT NULL,
    subject bigint NOT NULL,
    subject_type text NOT NULL,
    account bigint,
    speaker text,
    predicate text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL,
    value_key bigint NOT NULL,
    rounding double precision NOT NULL,
    modality text NOT NULL,
    condition text,
    period text,
    tier bigint NOT NULL,
    confidence double precision NOT NULL,
    quote text NOT NULL,
    span_start bigint NOT NULL,
    span_end bigint NOT NULL,
    valid_at bigint NOT NULL,
    day bigint NOT NULL,
    learned_at bigint NOT NULL,
    lane bigint,
    signal bigint NOT NULL,
    voice bigint NOT NULL,
    status text NOT NULL,
    fate text,
    fate_at bigint
);


--
-- Name: brain_forgotten_sources; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_forgotten_sources (
    id text NOT NULL,
    origin bigint NOT NULL,
    reason text NOT NULL,
    forgotten_by text NOT NULL,
    confirmed_via text NOT NULL,
    forgotten_at bigint NOT NULL
);


--
-- Name: brain_labels; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_labels (
    word text NOT NULL,
    predicate text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: brain_lanes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_lanes (
    key bigint NOT NULL,
    subject bigint NOT NULL,
    predicate text NOT NULL COLLATE pg_catalog."C",
    period_end text NOT NULL COLLATE pg_catalog."C",
    summary text NOT NULL
);


--
-- Name: brain_mentions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_mentions (
    source bigint NOT NULL,
    alias bigint NOT NULL
);


--
-- Name: brain_merges; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_merges (
    entity bigint NOT NULL,
    merged_into bigint NOT NULL,
    reason text NOT NULL,
    merged_by text NOT NULL,
    merged_at bigint NOT NULL
);


--
-- Name: brain_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_migrations (
    part text NOT NULL,
    version bigint NOT NULL,
    applied_at bigint NOT NULL
);


--
-- Name: brain_passages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_passages (
    number bigint NOT NULL,
    source bigint NOT NULL,
    span_start bigint NOT NULL,
    span_end bigint NOT NULL,
    text text NOT NULL
);


--
-- Name: brain_replies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_replies (
    id text NOT NULL,
    arguments text NOT NULL,
    reply text,
    labels text NOT NULL,
    created_at bigint NOT NULL
);


--
-- Name: brain_resolved_facts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_resolved_facts (
    contradiction bigint NOT NULL,
    fact bigint NOT NULL,
    is_accepted bigint NOT NULL
);


--
-- Name: brain_rulings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_rulings (
    origin bigint NOT NULL,
    claim bigint NOT NULL,
    fate text NOT NULL,
    fate_at bigint,
    reason text,
    ruled_by text NOT NULL,
    ruled_at bigint NOT NULL
);


--
-- Name: brain_search_documents; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_search_documents (
    collection text NOT NULL,
    id bigint NOT NULL,
    stamp bigint NOT NULL,
    model text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    batch bigint DEFAULT 0 NOT NULL,
    vectors bytea,
    body text NOT NULL
);


--
-- Name: brain_search_fresh; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_search_fresh (
    collection text NOT NULL,
    id bigint NOT NULL,
    stamp bigint NOT NULL,
    terms bytea NOT NULL
);


--
-- Name: brain_search_lease; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_search_lease (
    id bigint NOT NULL,
    holder bigint NOT NULL,
    expires_at bigint NOT NULL,
    batch bigint NOT NULL
);


--
-- Name: brain_search_pages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_search_pages (
    number bigint NOT NULL,
    postings bytea NOT NULL
);


--
-- Name: brain_search_segments; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_search_segments (
    first_page bigint NOT NULL,
    collection text NOT NULL,
    page_count bigint NOT NULL,
    size bigint NOT NULL,
    lowest_id bigint NOT NULL,
    highest_id bigint NOT NULL,
    stamp bigint NOT NULL,
    entries bytea NOT NULL
);


--
-- Name: brain_secrets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_secrets (
    name text NOT NULL,
    secret text NOT NULL
);


--
-- Name: brain_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_sessions (
    hash text NOT NULL,
    state text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: brain_settings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_settings (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: brain_signal_counts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_signal_counts (
    key bigint NOT NULL,
    predicate text NOT NULL COLLATE pg_catalog."C",
    voices bigint NOT NULL,
    tier_1 bigint NOT NULL,
    tier_2 bigint NOT NULL,
    tier_3 bigint NOT NULL,
    tier_4 bigint NOT NULL,
    tier_5 bigint NOT NULL
);


--
-- Name: brain_sources; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_sources (
    number bigint NOT NULL,
    id text NOT NULL,
    origin bigint NOT NULL,
    version bigint NOT NULL,
    is_current bigint NOT NULL,
    source_type text NOT NULL,
    source_ref text NOT NULL,
    body_hash text NOT NULL,
    characters bigint NOT NULL,
    metadata text NOT NULL,
    valid_at bigint NOT NULL,
    learned_at bigint NOT NULL,
    ingested_by text NOT NULL,
    read_by_model bigint NOT NULL,
    corrects bigint
);


--
-- Name: brain_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_tokens (
    hash text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    project text,
    created_at bigint NOT NULL,
    revoked_at bigint
);


--
-- Name: brain_voices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_voices (
    signal bigint NOT NULL,
    voice bigint NOT NULL,
    facts bigint NOT NULL
);


--
-- Name: brain_watched_files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.brain_watched_files (
    key bigint NOT NULL,
    folder bigint NOT NULL,
    stamp bigint NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint,
    failure text
);


--
-- Data for Name: brain_aliases; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_aliases VALUES (5633077342295302704, 854200226220831958, 'Acme', 'company', 'acme', 2341594516134558271, 2341594516134558271);
INSERT INTO public.brain_aliases VALUES (7273550539787978415, 0, 'Our company', 'venture', 'our', 4462539295495902037, 4462539295495902037);
INSERT INTO public.brain_aliases VALUES (8566082540232693224, 854200226220831958, 'Zenith', 'company', 'zenith', 854200226220831958, 854200226220831958);


--
-- Data for Name: brain_citations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_citations VALUES (1, 1, 2, 6321650767716837890, 1, NULL, NULL, 9019765432171683588);
INSERT INTO public.brain_citations VALUES (1, 2, 1, 6321650767716837890, 1, NULL, NULL, 9019765432171683588);


--
-- Data for Name: brain_contradictions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_contradictions VALUES (1, '01a2c6bc-1a5a-7396-bd51-067d37f0e9ef', 6321650767716837890, 1798630546010, '{"kept":null,"note":"Zoë says שלום 👋 \u0000 in 東京","resolved_by":"owner","resolved_at":"2026-12-30T11:35:46.069Z"}');


--
-- Data for Name: brain_counters; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_counters VALUES ('contradictions', 1);
INSERT INTO public.brain_counters VALUES ('decisions', 1);
INSERT INTO public.brain_counters VALUES ('facts', 5);
INSERT INTO public.brain_counters VALUES ('passages', 5);
INSERT INTO public.brain_counters VALUES ('sources', 5);


--
-- Data for Name: brain_decision_sources; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_decision_sources VALUES (1, 1);
INSERT INTO public.brain_decision_sources VALUES (2, 1);


--
-- Data for Name: brain_decisions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_decisions VALUES (1, '2f5bcdf7-a19a-4165-9de5-bf0d87481b3b', 'What is our runway?', 'Hire two. Zoë says שלום 👋 ￿ in 東京', NULL, 'owner', 1798630546046, 'approved', '{"human_decision":"approved","note":"Zoë says שלום 👋 \u0000 in 東京","finalized_by":"owner","finalized_at":"2026-12-30T11:35:46.054Z","confirmed_via":"caller"}', '[{"kind":"outcome","note":"Zoë says שלום 👋 \u0000 in 東京","amended_by":"owner","amended_at":"2026-12-30T11:35:46.061Z"}]', 0, 4, '{"question":"What is our runway?","answerable":true,"answer":"**Runway is not settled.** The latest statement says 9 months [1], against 18 months [2].\n\n**Disagreement.** No side is clearly the better supported, and nobody has ruled on them.\n\n- **9 months** [1]. Stated in board update on 9 March 2026 (10 months ago): “We have 9 months of runway.”\n- **18 months** [2]. Stated in finance on 2 March 2026 (10 months ago): “We have 18 months of runway.”\n\n**Gaps.** Nothing on runway is more recent than 9 March 2026.","citations":[{"marker":1,"quote":"We have 9 months of runway.","source_id":"01a2c6bc-1a53-7187-a695-27a2546105c6","source_ref":"board update","source_type":"email","valid_at":"2026-03-09T00:00:00Z","span":{"start":0,"end":27},"fact":{"id":"01a2c6bc-1a53-7187-a695-27a34c6d8e27","subject":"Our company","subject_type":"venture","predicate":"runway:months","value":{"number":9.0,"unit":"months"},"modality":"actual","evidence_tier":3,"confidence":0.85,"verbatim_quote":"We have 9 months of runway.","span":{"start":0,"end":27},"source_id":"01a2c6bc-1a53-7187-a695-27a2546105c6","source_ref":"board update","valid_at":"2026-03-09T00:00:00Z","learned_at":"2026-12-30T11:35:46.002Z","status":"active"}},{"marker":2,"quote":"We have 18 months of runway.","source_id":"01a2c6bc-1a53-7187-a695-27a014c1cd53","source_ref":"finance","source_type":"note","valid_at":"2026-03-02T00:00:00Z","span":{"start":0,"end":28},"fact":{"id":"01a2c6bc-1a53-7187-a695-27a10932ef64","subject":"Our company","subject_type":"venture","predicate":"runway:months","value":{"number":18.0,"unit":"months"},"modality":"actual","evidence_tier":3,"confidence":0.85,"verbatim_quote":"We have 18 months of runway.","span":{"start":0,"end":28},"source_id":"01a2c6bc-1a53-7187-a695-27a014c1cd53","source_ref":"finance","valid_at":"2026-03-02T00:00:00Z","learned_at":"2026-12-30T11:35:46.002Z","status":"active"}}],"contradictions_noted":[{"id":"01a2c6bc-1a5a-7396-bd51-067d37f0e9ef","subject":"Our company","predicate":"runway:months","reason":"Runway is given as 9 months (9 March 2026) and as 18 months (2 March 2026). They were stated close together, and differ too much for both to hold.","sides":[{"value":{"number":9.0,"unit":"months"},"markers":[1]},{"value":{"number":18.0,"unit":"months"},"markers":[2]}]}],"open_gaps":["Nothing on runway is more recent than 9 March 2026."],"precedents":[],"recommendation":"Settle the disagreement before you decide, or decide so that either side may be right. Go by the later statement, 9 months, for now, and check it with its author before you pass it on.","confidence":0.25,"worded_by":"rules","mode":null}');


--
-- Data for Name: brain_entities; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_entities VALUES (0, '01a2c6bc-1a55-71c5-ac5e-8625e61ad185', 'Our company', 'venture');
INSERT INTO public.brain_entities VALUES (854200226220831958, '01a2c6bc-1a55-71c5-ac5e-8626bd1d560d', 'Zenith', 'company');


--
-- Data for Name: brain_facts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_facts VALUES (1, '01a2c6bc-1a53-7187-a695-27a10932ef64', 1, 2760722980056828392, 1, 1, 0, 'venture', NULL, NULL, 'runway:months', '{"number":18.0,"unit":"months"}', 2221749323119666964, 0.5, 'actual', NULL, NULL, 3, 0.85, 'We have 18 months of runway.', 0, 28, 1772409600000, 739677, 1798630546002, 6321650767716837890, 1088214350880209925, 8950008426397174273, 'active', NULL, NULL);
INSERT INTO public.brain_facts VALUES (2, '01a2c6bc-1a53-7187-a695-27a34c6d8e27', 2, 8376900161263820628, 2, 1, 0, 'venture', NULL, NULL, 'runway:months', '{"number":9.0,"unit":"months"}', 2494912047634370035, 0.5, 'actual', NULL, NULL, 3, 0.85, 'We have 9 months of runway.', 0, 27, 1773014400000, 739684, 1798630546002, 6321650767716837890, 5790066621779574662, 3364497537326599463, 'active', NULL, NULL);
INSERT INTO public.brain_facts VALUES (3, '01a2c6bc-1a53-7187-a695-27a5241fed93', 3, 5268064013785345022, 3, 0, 854200226220831958, 'company', NULL, NULL, 'metric:headcount', '{"number":40.0,"unit":"count"}', 6019774596332472692, 0.5, 'actual', NULL, NULL, 3, 0.85, 'Acme has 40 employees.', 0, 22, 1773100800000, 739685, 1798630546002, 6893918736253015436, 3038967413478960952, 2169986164553536260, 'superseded', 'corrected', NULL);
INSERT INTO public.brain_facts VALUES (4, '01a2c6bc-1a53-7187-a695-27a64fc370c4', 4, 4289339568800844075, 3, 0, 854200226220831958, 'company', NULL, NULL, 'metric:customers', '{"number":12.0,"unit":"count"}', 7805608791946014245, 0.5, 'actual', NULL, NULL, 3, 0.85, 'Zenith has 12 customers.', 23, 47, 1773100800000, 739685, 1798630546002, 2081078173274722198, 6110372790561359208, 2169986164553536260, 'active', NULL, NULL);
INSERT INTO public.brain_facts VALUES (5, '01a2c6bc-1aa1-7032-98b6-cbb1b9ca6725', 5, 76047530866369561, 5, 0, 854200226220831958, 'company', NULL, NULL, 'metric:headcount', '{"number":41.0,"unit":"count"}', 7022661269718404695, 0.5, 'actual', NULL, NULL, 3, 1, 'The right headcount of Acme is 41.', 0, 34, 1773100800000, 739685, 1798630546080, 6893918736253015436, 3241599262200226365, 1292919721962129108, 'active', NULL, NULL);


--
-- Data for Name: brain_forgotten_sources; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_forgotten_sources VALUES ('01a2c6bc-1a53-7187-a695-27a74bedd141', 4044469942698175234, 'Zoë says שלום 👋 ￿ in 東京', 'owner', 'caller', 1798630546104);


--
-- Data for Name: brain_labels; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_labels VALUES ('', 'metric:customers');
INSERT INTO public.brain_labels VALUES ('', 'metric:headcount');
INSERT INTO public.brain_labels VALUES ('', 'runway:months');
INSERT INTO public.brain_labels VALUES ('custom', 'metric:customers');
INSERT INTO public.brain_labels VALUES ('headcount', 'metric:headcount');
INSERT INTO public.brain_labels VALUES ('month', 'runway:months');


--
-- Data for Name: brain_lanes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_lanes VALUES (2081078173274722198, 854200226220831958, 'metric:customers', 'none', '{"frontier":[{"day":739685,"value":7805608791946014245,"tier":3,"modality":"actual","is_research":true}],"extremes":[{"Figure":{"low":12.0,"high":12.0,"rounding":0.0}},{"Figure":{"low":12.0,"high":12.0,"rounding":0.0}}],"witnesses":null}');
INSERT INTO public.brain_lanes VALUES (6321650767716837890, 0, 'runway:months', 'none', '{"frontier":[{"day":739684,"value":2494912047634370035,"tier":3,"modality":"actual","is_research":false},{"day":739677,"value":2221749323119666964,"tier":3,"modality":"actual","is_research":false}],"extremes":[{"Figure":{"low":9.0,"high":9.0,"rounding":0.0}},{"Figure":{"low":18.0,"high":18.0,"rounding":0.0}}],"witnesses":null}');
INSERT INTO public.brain_lanes VALUES (6893918736253015436, 854200226220831958, 'metric:headcount', 'none', '{"frontier":[{"day":739685,"value":7022661269718404695,"tier":3,"modality":"actual","is_research":true}],"extremes":[{"Figure":{"low":41.0,"high":41.0,"rounding":0.0}},{"Figure":{"low":41.0,"high":41.0,"rounding":0.0}}],"witnesses":null}');


--
-- Data for Name: brain_mentions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_mentions VALUES (1, 7273550539787978415);
INSERT INTO public.brain_mentions VALUES (2, 7273550539787978415);
INSERT INTO public.brain_mentions VALUES (3, 5633077342295302704);
INSERT INTO public.brain_mentions VALUES (3, 8566082540232693224);
INSERT INTO public.brain_mentions VALUES (5, 5633077342295302704);


--
-- Data for Name: brain_merges; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_merges VALUES (2341594516134558271, 854200226220831958, 'Zoë says שלום 👋 ￿ in 東京', 'owner', 1798630546093);


--
-- Data for Name: brain_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_migrations VALUES ('core', 1, 1798769208688);
INSERT INTO public.brain_migrations VALUES ('brain', 1, 1798769208770);
INSERT INTO public.brain_migrations VALUES ('brain', 2, 1798769208776);
INSERT INTO public.brain_migrations VALUES ('brain', 3, 1798769208779);
INSERT INTO public.brain_migrations VALUES ('brain', 4, 1798769208781);
INSERT INTO public.brain_migrations VALUES ('search', 1, 1798769208799);


--
-- Data for Name: brain_passages; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_passages VALUES (1, 1, 0, 53, 'We have 18 months of runway.

Zoë says שלום 👋 ￿ in 東京');
INSERT INTO public.brain_passages VALUES (2, 2, 0, 27, 'We have 9 months of runway.');
INSERT INTO public.brain_passages VALUES (3, 3, 0, 47, 'Acme has 40 employees. Zenith has 12 customers.');
INSERT INTO public.brain_passages VALUES (5, 5, 0, 93, 'The right headcount of Acme is 41.

This corrects a fact from rivals. Zoë says שלום 👋 ￿ in 東京');


--
-- Data for Name: brain_replies; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_resolved_facts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_resolved_facts VALUES (1, 1, 1);
INSERT INTO public.brain_resolved_facts VALUES (1, 2, 1);


--
-- Data for Name: brain_rulings; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_rulings VALUES (2169986164553536260, 5268064013785345022, 'corrected', NULL, NULL, 'owner', 1798630546080);


--
-- Data for Name: brain_search_documents; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_search_documents VALUES ('decisions', 1, 2062002153, '', 0, NULL, 'What is our runway?
Hire two. Zoë says שלום 👋 ￿ in 東京');
INSERT INTO public.brain_search_documents VALUES ('facts', 1, 464196952, '', 0, NULL, ' runway months  : We have 18 months of runway.');
INSERT INTO public.brain_search_documents VALUES ('facts', 2, 1062596413, '', 0, NULL, ' runway months  : We have 9 months of runway.');
INSERT INTO public.brain_search_documents VALUES ('facts', 3, 316460362, '', 0, NULL, 'Acme metric headcount  : Acme has 40 employees.');
INSERT INTO public.brain_search_documents VALUES ('facts', 4, 2636540259, '', 0, NULL, 'Zenith metric customers  : Zenith has 12 customers.');
INSERT INTO public.brain_search_documents VALUES ('facts', 5, 2211169430, '', 0, NULL, 'Acme metric headcount  : The right headcount of Acme is 41.');
INSERT INTO public.brain_search_documents VALUES ('passages', 1, 3377267980, '', 0, NULL, 'We have 18 months of runway.

Zoë says שלום 👋 ￿ in 東京
 finance');
INSERT INTO public.brain_search_documents VALUES ('passages', 2, 396552657, '', 0, NULL, 'We have 9 months of runway.
 board update');
INSERT INTO public.brain_search_documents VALUES ('passages', 3, 1323232147, '', 0, NULL, 'Acme has 40 employees. Zenith has 12 customers.
 rivals');
INSERT INTO public.brain_search_documents VALUES ('passages', 5, 1279133841, '', 0, NULL, 'The right headcount of Acme is 41.

This corrects a fact from rivals. Zoë says שלום 👋 ￿ in 東京
 correction to rivals');
INSERT INTO public.brain_search_documents VALUES ('precedents', 1, 3018873419, '', 0, NULL, 'runway Hire two Zoë שלום 👋 東京 runway');


--
-- Data for Name: brain_search_fresh; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_search_fresh VALUES ('decisions', 1, 2062002153, '\x01000000000000000800000000000000e9a7e77a63ec1843c91e381301c34f50c66f74872c01c0192dce9ed45f300141b6e4a7291dc73201abe05a557a93115101350a7143ef8bca7e01532cebbf4340958e01230a3565ec5f829d019932f907b4457ea701a2beb86936d325e001a17b7cc79749e8e701a29e9314353553f001978d48f0c819c5f2010ea1b4605634c3f501');
INSERT INTO public.brain_search_fresh VALUES ('facts', 1, 464196952, '\x010000000000000005000000000000005815ab1bdb52acfa65397c4e01bc5ee9f0bb589d95015839b07c6912f9a301a2beb86936d325e002911c461909fa61e8017318f747a4ef73fc02');
INSERT INTO public.brain_search_fresh VALUES ('facts', 2, 1062596413, '\x020000000000000005000000000000003def553fcbf58e9e0c41ff5e01bc5ee9f0bb589d95015839b07c6912f9a301a2beb86936d325e002911c461909fa61e8017318f747a4ef73fc02');
INSERT INTO public.brain_search_fresh VALUES ('facts', 3, 316460362, '\x030000000000000006000000000000004acddc12a5cd03f6ce842d07019da2062b6667c20c014bf547399570457e02cf38a8afb3b471c201dd1edecb49f232d7016b95ba05ffe95efa01');
INSERT INTO public.brain_search_fresh VALUES ('facts', 4, 2636540259, '\x040000000000000006000000000000006369269da5cd03f6ce842d0701aa82274f15fd6d0802c486b8c28f2e8d25025bc198548ac0086101cf38a8afb3b471c201');
INSERT INTO public.brain_search_fresh VALUES ('facts', 5, 2211169430, '\x0500000000000000070000000000000096c4cb83a5cd03f6ce842d0701c0192dce9ed45f30014bf547399570457e023fbf4933c782768c01c5b7646df5be2f9f015839b07c6912f9a301a3f188e112bf6aeb016b95ba05ffe95efa02');
INSERT INTO public.brain_search_fresh VALUES ('passages', 1, 3377267980, '\x010000000000000009000000000000000c054dc963ec1843c91e381301c34f50c66f74872c0141b6e4a7291dc73201dbade3218d4b224801db52acfa65397c4e01abe05a557a93115101bc5ee9f0bb589d95015839b07c6912f9a3019932f907b4457ea701a2beb86936d325e001a17b7cc79749e8e701911c461909fa61e801a29e9314353553f001978d48f0c819c5f2017318f747a4ef73fc01');
INSERT INTO public.brain_search_fresh VALUES ('passages', 2, 396552657, '\x02000000000000000500000000000000d1e9a217cbf58e9e0c41ff5e018ee0872eabbe468801bc5ee9f0bb589d950186040f7d602f87a0015839b07c6912f9a301a2beb86936d325e001911c461909fa61e8017318f747a4ef73fc01');
INSERT INTO public.brain_search_fresh VALUES ('passages', 3, 1323232147, '\x0300000000000000070000000000000093ebde4eaa82274f15fd6d08019da2062b6667c20c01c486b8c28f2e8d250115ca74f1cf666b49015bc198548ac00861014bf547399570457e01cf38a8afb3b471c202dd1edecb49f232d701');
INSERT INTO public.brain_search_fresh VALUES ('passages', 5, 1279133841, '\x05000000000000000e0000000000000091083e4c63ec1843c91e381301c34f50c66f74872c01c0192dce9ed45f3001153a72e73cd0d4310141b6e4a7291dc7320115ca74f1cf666b4902abe05a557a93115101bb3f53343e8a2656014bf547399570457e012213a659989db182013fbf4933c782768c01545f558938211a8f02c5b7646df5be2f9f015839b07c6912f9a3019932f907b4457ea701f584f8cd01d5dbaa017b09c7b761c4e8c301a17b7cc79749e8e701a3f188e112bf6aeb01a29e9314353553f001978d48f0c819c5f2016b95ba05ffe95efa01');
INSERT INTO public.brain_search_fresh VALUES ('precedents', 1, 3018873419, '\x010000000000000008000000000000004b5af0b3c34f50c66f74872c0141b6e4a7291dc73201350a7143ef8bca7e01230a3565ec5f829d019932f907b4457ea701a2beb86936d325e002a17b7cc79749e8e701a29e9314353553f001978d48f0c819c5f201');


--
-- Data for Name: brain_search_lease; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_search_pages; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_search_segments; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_secrets; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_sessions; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_settings; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: brain_signal_counts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_signal_counts VALUES (1088214350880209925, 'runway:months', 1, 0, 0, 1, 0, 0);
INSERT INTO public.brain_signal_counts VALUES (3241599262200226365, 'metric:headcount', 1, 0, 0, 1, 0, 0);
INSERT INTO public.brain_signal_counts VALUES (5790066621779574662, 'runway:months', 1, 0, 0, 1, 0, 0);
INSERT INTO public.brain_signal_counts VALUES (6110372790561359208, 'metric:customers', 1, 0, 0, 1, 0, 0);


--
-- Data for Name: brain_sources; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_sources VALUES (1, '01a2c6bc-1a53-7187-a695-27a014c1cd53', 8950008426397174273, 1, 1, 'note', 'finance', 'cbcaa1a63bcdda29fd32e2a5b4ea9c6518e6be68ea0abec5df310954edf0213c', 53, '{"remark":"Zoë says שלום 👋 \u0000 in 東京"}', 1772409600000, 1798630546002, 'owner', 0, NULL);
INSERT INTO public.brain_sources VALUES (2, '01a2c6bc-1a53-7187-a695-27a2546105c6', 3364497537326599463, 1, 1, 'email', 'board update', 'edf8d566820ed310233694800a7d2fd2ce487aa19d1c6caee378564934b14e3f', 27, '{}', 1773014400000, 1798630546002, 'owner', 0, NULL);
INSERT INTO public.brain_sources VALUES (3, '01a2c6bc-1a53-7187-a695-27a4366bffbd', 2169986164553536260, 1, 1, 'research', 'rivals', '4f53f820a3225a85b2aa9e88f7414a22833aa8cdec07105d92c2a683850772bc', 47, '{}', 1773100800000, 1798630546002, 'owner', 0, NULL);
INSERT INTO public.brain_sources VALUES (5, '01a2c6bc-1aa1-7032-98b6-cbb0238a6097', 1292919721962129108, 1, 1, 'research', 'correction to rivals', '7941bbffa36508423620fabb138554b74ba73d57248ab8001b0ecbb19af331fc', 93, '{}', 1773100800000, 1798630546080, 'owner', 0, 2169986164553536260);


--
-- Data for Name: brain_tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_tokens VALUES ('26aa272685d6e20ad80f3fd35781c7c5a3c86589dc37a854ddd1b6eba65bad0c', 'human', 'owner', NULL, 1798630546198, NULL);


--
-- Data for Name: brain_voices; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.brain_voices VALUES (1088214350880209925, 8950008426397174273, 1);
INSERT INTO public.brain_voices VALUES (3241599262200226365, 1292919721962129108, 1);
INSERT INTO public.brain_voices VALUES (5790066621779574662, 3364497537326599463, 1);
INSERT INTO public.brain_voices VALUES (6110372790561359208, 2169986164553536260, 1);


--
-- Data for Name: brain_watched_files; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: brain_aliases brain_aliases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_aliases
    ADD CONSTRAINT brain_aliases_pkey PRIMARY KEY (key);


--
-- Name: brain_citations brain_citations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_citations
    ADD CONSTRAINT brain_citations_pkey PRIMARY KEY (decision, marker);


--
-- Name: brain_contradictions brain_contradictions_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_contradictions
    ADD CONSTRAINT brain_contradictions_id_key UNIQUE (id);


--
-- Name: brain_contradictions brain_contradictions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_contradictions
    ADD CONSTRAINT brain_contradictions_pkey PRIMARY KEY (number);


--
-- Name: brain_counters brain_counters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_counters
    ADD CONSTRAINT brain_counters_pkey PRIMARY KEY (name);


--
-- Name: brain_decision_sources brain_decision_sources_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_decision_sources
    ADD CONSTRAINT brain_decision_sources_pkey PRIMARY KEY (source, decision);


--
-- Name: brain_decisions brain_decisions_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_decisions
    ADD CONSTRAINT brain_decisions_id_key UNIQUE (id);


--
-- Name: brain_decisions brain_decisions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_decisions
    ADD CONSTRAINT brain_decisions_pkey PRIMARY KEY (number);


--
-- Name: brain_entities brain_entities_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_entities
    ADD CONSTRAINT brain_entities_id_key UNIQUE (id);


--
-- Name: brain_entities brain_entities_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_entities
    ADD CONSTRAINT brain_entities_pkey PRIMARY KEY (key);


--
-- Name: brain_facts brain_facts_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_facts
    ADD CONSTRAINT brain_facts_id_key UNIQUE (id);


--
-- Name: brain_facts brain_facts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_facts
    ADD CONSTRAINT brain_facts_pkey PRIMARY KEY (number);


--
-- Name: brain_forgotten_sources brain_forgotten_sources_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_forgotten_sources
    ADD CONSTRAINT brain_forgotten_sources_pkey PRIMARY KEY (id);


--
-- Name: brain_labels brain_labels_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_labels
    ADD CONSTRAINT brain_labels_pkey PRIMARY KEY (word, predicate);


--
-- Name: brain_lanes brain_lanes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_lanes
    ADD CONSTRAINT brain_lanes_pkey PRIMARY KEY (key);


--
-- Name: brain_mentions brain_mentions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_mentions
    ADD CONSTRAINT brain_mentions_pkey PRIMARY KEY (source, alias);


--
-- Name: brain_merges brain_merges_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_merges
    ADD CONSTRAINT brain_merges_pkey PRIMARY KEY (entity);


--
-- Name: brain_migrations brain_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_migrations
    ADD CONSTRAINT brain_migrations_pkey PRIMARY KEY (part, version);


--
-- Name: brain_passages brain_passages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_passages
    ADD CONSTRAINT brain_passages_pkey PRIMARY KEY (number);


--
-- Name: brain_replies brain_replies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_replies
    ADD CONSTRAINT brain_replies_pkey PRIMARY KEY (id);


--
-- Name: brain_resolved_facts brain_resolved_facts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_resolved_facts
    ADD CONSTRAINT brain_resolved_facts_pkey PRIMARY KEY (contradiction, fact);


--
-- Name: brain_rulings brain_rulings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_rulings
    ADD CONSTRAINT brain_rulings_pkey PRIMARY KEY (origin, claim);


--
-- Name: brain_search_documents brain_search_documents_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_search_documents
    ADD CONSTRAINT brain_search_documents_pkey PRIMARY KEY (collection, id);


--
-- Name: brain_search_fresh brain_search_fresh_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_search_fresh
    ADD CONSTRAINT brain_search_fresh_pkey PRIMARY KEY (collection, id);


--
-- Name: brain_search_lease brain_search_lease_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_search_lease
    ADD CONSTRAINT brain_search_lease_pkey PRIMARY KEY (id);


--
-- Name: brain_search_pages brain_search_pages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_search_pages
    ADD CONSTRAINT brain_search_pages_pkey PRIMARY KEY (number);


--
-- Name: brain_search_segments brain_search_segments_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_search_segments
    ADD CONSTRAINT brain_search_segments_pkey PRIMARY KEY (first_page);


--
-- Name: brain_secrets brain_secrets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_secrets
    ADD CONSTRAINT brain_secrets_pkey PRIMARY KEY (name);


--
-- Name: brain_sessions brain_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_sessions
    ADD CONSTRAINT brain_sessions_pkey PRIMARY KEY (hash);


--
-- Name: brain_settings brain_settings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_settings
    ADD CONSTRAINT brain_settings_pkey PRIMARY KEY (name);


--
-- Name: brain_signal_counts brain_signal_counts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_signal_counts
    ADD CONSTRAINT brain_signal_counts_pkey PRIMARY KEY (key);


--
-- Name: brain_sources brain_sources_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_sources
    ADD CONSTRAINT brain_sources_id_key UNIQUE (id);


--
-- Name: brain_sources brain_sources_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_sources
    ADD CONSTRAINT brain_sources_pkey PRIMARY KEY (number);


--
-- Name: brain_tokens brain_tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_tokens
    ADD CONSTRAINT brain_tokens_pkey PRIMARY KEY (hash);


--
-- Name: brain_voices brain_voices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_voices
    ADD CONSTRAINT brain_voices_pkey PRIMARY KEY (signal, voice);


--
-- Name: brain_watched_files brain_watched_files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.brain_watched_files
    ADD CONSTRAINT brain_watched_files_pkey PRIMARY KEY (key);


--
-- Name: brain_aliases_by_entity; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_aliases_by_entity ON public.brain_aliases USING btree (entity);


--
-- Name: brain_aliases_by_first_word; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_aliases_by_first_word ON public.brain_aliases USING btree (first_word_key);


--
-- Name: brain_aliases_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_aliases_by_name ON public.brain_aliases USING btree (name_key);


--
-- Name: brain_citations_by_fact; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_citations_by_fact ON public.brain_citations USING btree (fact);


--
-- Name: brain_citations_by_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_citations_by_lane ON public.brain_citations USING btree (lane) WHERE (is_watched = 1);


--
-- Name: brain_citations_by_series; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_citations_by_series ON public.brain_citations USING btree (series) WHERE (is_watched = 1);


--
-- Name: brain_contradictions_by_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_contradictions_by_lane ON public.brain_contradictions USING btree (lane);


--
-- Name: brain_decisions_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_decisions_by_status ON public.brain_decisions USING btree (status, number);


--
-- Name: brain_decisions_to_review; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_decisions_to_review ON public.brain_decisions USING btree (number) WHERE (needs_review = 1);


--
-- Name: brain_decisions_with_proposal; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_decisions_with_proposal ON public.brain_decisions USING btree (status, number) WHERE (proposal IS NOT NULL);


--
-- Name: brain_facts_by_account; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_account ON public.brain_facts USING btree (account) WHERE (account IS NOT NULL);


--
-- Name: brain_facts_by_lane; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_lane ON public.brain_facts USING btree (lane, status, is_own, valid_at, confidence) WHERE (lane IS NOT NULL);


--
-- Name: brain_facts_by_predicate; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_predicate ON public.brain_facts USING btree (predicate, valid_at);


--
-- Name: brain_facts_by_signal; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_signal ON public.brain_facts USING btree (signal, valid_at);


--
-- Name: brain_facts_by_source; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_source ON public.brain_facts USING btree (source);


--
-- Name: brain_facts_by_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_facts_by_subject ON public.brain_facts USING btree (subject, predicate, valid_at);


--
-- Name: brain_labels_by_predicate; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_labels_by_predicate ON public.brain_labels USING btree (predicate);


--
-- Name: brain_lanes_by_subject; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_lanes_by_subject ON public.brain_lanes USING btree (subject, predicate, period_end);


--
-- Name: brain_passages_by_source; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_passages_by_source ON public.brain_passages USING btree (source, span_start);


--
-- Name: brain_replies_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_replies_by_age ON public.brain_replies USING btree (created_at);


--
-- Name: brain_search_documents_by_model; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_search_documents_by_model ON public.brain_search_documents USING btree (model, collection, batch);


--
-- Name: brain_search_segments_by_collection; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_search_segments_by_collection ON public.brain_search_segments USING btree (collection, first_page);


--
-- Name: brain_sessions_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_sessions_by_expiry ON public.brain_sessions USING btree (expires_at);


--
-- Name: brain_signal_counts_by_predicate; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_signal_counts_by_predicate ON public.brain_signal_counts USING btree (predicate, voices);


--
-- Name: brain_sources_by_origin; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX brain_sources_by_origin ON public.brain_sources USING btree (origin, version);


--
-- Name: brain_watched_failures; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX brain_watched_failures ON public.brain_watched_files USING btree (folder, key) WHERE (failure IS NOT NULL);


--
-- PostgreSQL database dump complete
--


