-- What only PostgreSQL does, after the same part of both.sql.

-- == tables
create extension hstore;
create type mood as enum ('calm', 'glad');
create table customers(id bigint primary key, name text not null, code char(4), mood mood, active boolean not null,
  small smallint, balance numeric(12, 2) not null, total numeric, rate float8, share real, born date not null,
  seen timestamp, seen_ms timestamp(3), joined timestamptz not null, wakes time, naps time(0), token uuid, photo bytea,
  prefs jsonb, tags text[], sizes int[], prices numeric(6, 2)[], holidays date[], attrs hstore);
insert into customers select g, E'Zoë "\n' || g, 'ab' || 10 + g, 'calm', g % 2 = 0, g, g * 1.37 - 5,
  round(g * 100 / 7.0, g % 4), g / 7.0, g / 4.0, date '1950-01-01' + g * 4000,
  timestamp '2025-01-01' + g * interval '1:00:00.000001', timestamp '2025-01-01' + g * interval '1.001 s',
  timestamptz '2025-01-01 00:00+02' + g * interval '1:00:00.000001', time '08:00' + g * interval '1.000001 s',
  time '13:00' + g * interval '1 s', md5(g::text)::uuid, decode(md5(g::text), 'hex'), jsonb_build_object('n', g),
  array['a', null, 'b' || g], array[g, -g], array[g + 0.5], array[date '2025-01-01' + g], hstore('k', g::text)
  from generate_series(1, 8) g;
insert into customers(id, name, active, balance, born, joined, tags, sizes)
  values (9, '', false, 0, '1970-01-01', '1970-01-01', '{}', '{}');

-- Only a value of over 2 KB that does not compress is stored apart, and so is left out of a change of its row.
create function noise(n int) returns setof text language sql as 'select md5(random()::text) from generate_series(1, n)';
create table large(id int primary key, rev int, body text, blob bytea, meta jsonb, labels text[], refs uuid[],
  sizes int[], counts bigint[], attrs hstore, vector float8[]);
insert into large select g, 0, string_agg(x, ''), decode(string_agg(x, ''), 'hex'), to_jsonb(array_agg(x)), array_agg(x),
  array_agg(x::uuid), array_agg(hashtext(x)) || array_agg(hashtext(x || 'a')) || array_agg(hashtext(x || 'b')),
  array_agg(hashtextextended(x, 1)) || array_agg(hashtextextended(x, 2)), hstore('k', string_agg(x, '')),
  array_agg(random()) || array_agg(random()) from generate_series(1, 5) g, noise(200 + g) x group by g;
create table large_values as select id, rev, body, blob, meta, labels from large;
create table large_lists as select id, rev, refs, sizes, counts from large;
create table large_hstore as select id, rev, attrs from large;
create table large_floats as select id, rev, vector from large;
alter table large_values add primary key(id);
alter table large_lists add primary key(id);
alter table large_hstore add primary key(id);
alter table large_floats add primary key(id);
alter table large replica identity full;

create table odd_infinity(id int primary key, d date, t timestamp, t_ms timestamp(3), tz timestamptz);
insert into odd_infinity values (1, '2025-01-01', '2025-01-01', '2025-01-01', '2025-01-01');
create table odd_far(id int primary key, d date, t timestamp, tz timestamptz);
insert into odd_far values (1, '0001-01-01', '1970-01-02', '1500-03-01'), (2, '9999-12-31', '9999-12-31', '9999-12-31');
create table odd_nan(id int primary key, f float8, r real, p numeric(6, 2));
insert into odd_nan values (1, 1.5, 0.1, 1.5);
create table odd_time(id int primary key, t time);
insert into odd_time values (1, '00:00'), (2, '00:00:01'), (3, '23:59:59.999');
create table odd_names(id int primary key, op text, before text, after text, source text, ts_ms bigint);
insert into odd_names values (1, 'd', 'b', 'a', 'web', 5), (2, 'x', 'b', null, 'app', 6), (3, 'c', null, 'a', null, 7);
create table key_numeric(id numeric primary key, v text);
insert into key_numeric values (1.0, 'a'), (2, 'b'), (10.5, 'c');
create table key_binary(id bytea primary key, v text);
insert into key_binary values ('\x01', 'a'), ('\xff00fe', 'b'), ('\x2c3a', 'c');
create table key_uuid(id uuid primary key, v text);
insert into key_uuid select md5(g::text)::uuid, 'a' from generate_series(1, 3) g;

-- == changes
update customers set balance = balance + 0.01, mood = 'glad', total = 1e-7 where id in (2, 9);
update customers set id = 100 where id = 3;
delete from customers where id = 4;
-- The rows are updated, given another key, given another key twice, and given another key and then updated.
do $$ declare t text; begin
  foreach t in array '{large,large_values,large_lists,large_hstore,large_floats}'::text[] loop
    execute format('update %1$I set rev = 1 where id = 1; update %1$I set id = id + 10 where id in (2, 3, 4); '
      'update %1$I set id = 23 where id = 13; update %1$I set rev = 2 where id = 14', t); end loop; end $$;
insert into odd_infinity values (2, 'infinity', 'infinity', 'infinity', 'infinity'),
  (3, '-infinity', '-infinity', '-infinity', '-infinity');
insert into odd_far select id + 2, d, t, tz from odd_far;
insert into odd_nan values (2, 'NaN', 'Infinity', 'NaN'), (3, '-Infinity', 'NaN', 0);
insert into odd_time values (4, '00:00:00.5'), (5, '24:00');
update odd_names set op = 'd' where id = 2;
delete from odd_names where id = 3;
update key_numeric set id = 1.00, v = 'same key' where id = 1;
delete from key_numeric where id = 2;
update key_binary set id = '\x00' where v = 'a';
delete from key_binary where v = 'b';
update key_uuid set v = 'b' where id = md5('1')::uuid;
delete from key_uuid where id = md5('2')::uuid;

-- == ddl
alter table ddl_bigint alter id type bigint, alter n type bigint;
update ddl_bigint set n = 5000000000 where id = 1;
alter table ddl_precision alter p type numeric(12, 2);
update ddl_precision set p = 1234567890.12 where id = 1;
alter table ddl_scale alter p type numeric(10, 4);
update ddl_scale set p = 1.2345 where id = 1;
alter table ddl_text alter n type text;
update ddl_text set n = 'abc' where id = 1;
