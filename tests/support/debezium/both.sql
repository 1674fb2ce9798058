-- What both databases do. Each kind of change has a table of its own, so that one refusal hides no other.

-- == tables
create table marks(phase varchar(20) primary key);
create table signals(id varchar(42) primary key, type varchar(32) not null, data varchar(2048));
create table accounts(id int primary key, balance int not null, note varchar(20));
insert into accounts with recursive g(n) as (select 1 union all select n + 1 from g where n < 200)
  select n, 0, 'loaded' from g;
create table versions(id int primary key, version int not null default 1, tier varchar(9) default 'free');
insert into versions values (1, 1, 'pro'), (2, 1, null), (3, 1, 'pro'), (4, 1, 'pro');
create table sales(year int, store varchar(9), amount decimal(9, 2), primary key(year, store));
insert into sales values (2024, 'a', 1.5), (2025, 'a', 2), (2025, 'b,c', -3.25);
create table one_row(id int primary key, n int);
insert into one_row values (1, 1);
create table emptied(id int primary key, n int);
insert into emptied values (1, 1), (2, 2);
create table ddl_add(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_add_default(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_drop(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_rename(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_bigint(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_precision(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_scale(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_text(id int primary key, n int, s varchar(9), p decimal(8, 2));
create table ddl_truncate(id int primary key, n int, s varchar(9), p decimal(8, 2));
insert into ddl_add values (1, 10, 'a', 1.25), (2, 20, 'b', 2.25), (3, 30, 'c', -3.25);
insert into ddl_add_default select * from ddl_add;
insert into ddl_drop select * from ddl_add;
insert into ddl_rename select * from ddl_add;
insert into ddl_bigint select * from ddl_add;
insert into ddl_precision select * from ddl_add;
insert into ddl_scale select * from ddl_add;
insert into ddl_text select * from ddl_add;
insert into ddl_truncate select * from ddl_add;

-- == changes
update accounts set id = id + 1000 where id in (197, 198);
update versions set version = 5, tier = null where id in (1, 3);
delete from versions where id = 3;
update sales set year = 2026 where store = 'b,c';
delete from sales where year = 2024;

-- == ddl
alter table ddl_add add column extra varchar(9);
update ddl_add set extra = 'e' where id = 1;
alter table ddl_add_default add column flag int not null default 7;
update ddl_add_default set n = 11 where id = 1;
alter table ddl_drop drop column s;
update ddl_drop set n = 11 where id = 1;
alter table ddl_rename rename column s to label;
update ddl_rename set n = 11 where id = 1;
update ddl_truncate set n = 11;
truncate ddl_truncate;
insert into ddl_truncate values (2, 21, 'after', 9), (9, 90, 'after', 9);

-- == gap
delete from accounts where id between 100 and 120;
update accounts set note = 'in the gap' where id between 121 and 125;
delete from customers where id = 1;
update one_row set id = 2;
delete from emptied;
