-- What only MySQL does, after the same part of both.sql.

-- == tables
create table customers(id bigint primary key, name text not null, code char(4), mood enum('calm', 'glad'),
  likes set('a', 'b'), active boolean not null, small smallint, visits int unsigned, balance decimal(12, 2) not null,
  rate double, share float, born date not null, since year, seen datetime(6), seen_s datetime,
  joined timestamp(6) not null, wakes time(6), naps time, photo blob, prefs json);
insert into customers with recursive n(g) as (select 1 union all select g + 1 from n where g < 8)
  select g, concat('Zoë "\n', g), concat('ab', 10 + g), 'calm', 'a,b', g % 2, g, 4000000000 + g, g * 1.37 - 5, g / 7e0,
  g / 4, date '1950-01-01' + interval g * 4000 day, 2000 + g, timestamp '2025-01-01 00:00:00.000001' + interval g hour,
  timestamp '2025-01-01 00:00:00' + interval g second, timestamp '2025-01-01 00:00:00.000001' + interval g hour,
  maketime(8, 0, g + 0.000001), maketime(13, 0, g), unhex(sha2(g, 224)), json_object('n', g) from n;
insert into customers(id, name, active, balance, born, joined) values (9, '', false, 0, '1970-01-01', '2000-01-01');
create table large(id int primary key, rev int, body mediumtext, photo mediumblob);
insert into large values (1, 0, repeat('ab', 5000), repeat(x'ff00', 5000)), (2, 0, repeat('c', 9000), random_bytes(999));
create table compressed(id int primary key, v varchar(200));
insert into compressed values (9, 'loaded');

set sql_mode = '';
create table odd_zero(id int primary key, d date, t datetime, tz timestamp null);
insert into odd_zero values (1, '2025-01-01', '2025-01-01', '2025-01-01'), (2, 0, 0, 0);
create table odd_zero_required(id int primary key, d date not null, t datetime not null, tz timestamp not null);
insert into odd_zero_required select * from odd_zero;
create table odd_far(id int primary key, d date, t datetime(6));
insert into odd_far values (1, '1000-01-01', '1970-01-02'), (2, '9999-12-31', '9999-12-31');
create table odd_time(id int primary key, t time(3));
insert into odd_time values (1, '00:00'), (2, '00:00:01'), (3, '23:59:59.999');
create table odd_unsigned(id int primary key, n bigint unsigned);
insert into odd_unsigned values (1, 1);
create table odd_names(id int primary key, op text, `before` text, after text, source text, ts_ms bigint);
insert into odd_names values (1, 'd', 'b', 'a', 'web', 5), (2, 'x', 'b', null, 'app', 6), (3, 'c', null, 'a', null, 7);
create table key_binary(id binary(4) primary key, v text);
insert into key_binary values (x'01', 'a'), (x'ff00fe01', 'b'), (x'2c3a0000', 'c');

-- == changes
update customers set balance = balance + 0.01, mood = 'glad' where id in (2, 9);
update customers set id = 100 where id = 3;
delete from customers where id = 4;
update large set rev = 1 where id = 1;
update large set id = 12 where id = 2;
-- Every change in a compressed transaction has one position, and the row's number starts again with each statement.
set binlog_transaction_compression = on;
begin;
insert into compressed values (1, repeat('a', 200)), (2, repeat('b', 200)), (3, repeat('c', 200)), (4, repeat('d', 200));
update compressed set v = 'updated' where id = 3;
delete from compressed where id = 2;
update compressed set id = 5 where id = 4;
commit;
set binlog_transaction_compression = off;
flush binary logs;
insert into odd_zero values (3, 0, 0, 0);
insert into odd_zero_required values (3, 0, 0, 0);
insert into odd_far select id + 2, d, t from odd_far;
insert into odd_time values (4, '00:00:00.5');
insert into odd_unsigned values (2, 18446744073709551615);
update odd_names set op = 'd' where id = 2;
delete from odd_names where id = 3;
update key_binary set id = x'00' where v = 'a';
delete from key_binary where v = 'b';

-- == ddl
alter table ddl_bigint modify id bigint, modify n bigint;
update ddl_bigint set n = 5000000000 where id = 1;
alter table ddl_precision modify p decimal(12, 2);
update ddl_precision set p = 1234567890.12 where id = 1;
alter table ddl_scale modify p decimal(10, 4);
update ddl_scale set p = 1.2345 where id = 1;
alter table ddl_text modify n text;
update ddl_text set n = 'abc' where id = 1;
