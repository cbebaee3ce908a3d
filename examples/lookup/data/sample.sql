-- Made-up sample records. sample.db is this file, loaded with: sqlite3 sample.db < sample.sql
CREATE TABLE staff (login TEXT PRIMARY KEY, department TEXT NOT NULL);
CREATE TABLE customers (id TEXT PRIMARY KEY, name TEXT NOT NULL, city TEXT, tier TEXT, department TEXT NOT NULL);
CREATE TABLE projects (id TEXT PRIMARY KEY, customer TEXT REFERENCES customers, name TEXT, status TEXT, due DATE);
CREATE TABLE orders (id TEXT PRIMARY KEY, project TEXT REFERENCES projects, item TEXT, status TEXT, amount_eur NUMERIC);
CREATE TABLE contracts (id TEXT PRIMARY KEY, project TEXT REFERENCES projects, status TEXT, value_eur NUMERIC, ends DATE);

INSERT INTO staff VALUES
  ('north-1', 'north'),
  ('south-1', 'south');

INSERT INTO customers VALUES
  ('C-101', 'Alder Foods', 'Leeds', 'silver', 'north'),
  ('C-102', 'Birch Logistics', 'Glasgow', 'bronze', 'north'),
  ('C-103', 'Cedar Clinics', 'York', 'silver', 'north'),
  ('C-104', 'Dune Hotels', 'Dundee', 'silver', 'north'),
  ('C-105', 'Elm Printing', 'Hull', 'bronze', 'north'),
  ('C-106', 'Fern Energy', 'Aberdeen', 'bronze', 'north'),
  ('C-107', 'Granite Tools', 'Carlisle', 'gold', 'north'),
  ('C-108', '青松科技', 'Suzhou', 'gold', 'north'),
  ('C-109', 'Heath Marine', 'Plymouth', 'bronze', 'south'),
  ('C-110', 'Iris Textiles', 'Bristol', 'silver', 'south'),
  ('C-111', 'Juniper Labs', 'Exeter', 'bronze', 'south'),
  ('C-112', 'Kelp Farms', 'Truro', 'bronze', 'south');

INSERT INTO projects VALUES
  ('P-201', 'C-101', 'Warehouse scanners', 'active', '2027-02-27'),
  ('P-202', 'C-102', 'Fleet tracking', 'paused', '2027-03-15'),
  ('P-203', 'C-103', 'Patient portal', 'active', '2027-10-25'),
  ('P-204', 'C-104', 'Booking system', 'finished', '2027-11-18'),
  ('P-205', 'C-105', 'Press upgrade', 'active', '2027-09-15'),
  ('P-206', 'C-106', 'Meter rollout', 'active', '2027-01-19'),
  ('P-207', 'C-107', 'Stock counts', 'active', '2027-10-13'),
  ('P-208', 'C-108', 'Data centre move', 'finished', '2027-06-27'),
  ('P-209', 'C-109', 'Dock cameras', 'active', '2027-09-20'),
  ('P-210', 'C-110', 'Loom sensors', 'paused', '2027-08-13'),
  ('P-211', 'C-111', 'Sample freezers', 'active', '2027-08-21'),
  ('P-212', 'C-112', 'Water monitors', 'finished', '2027-09-15'),
  ('P-213', 'C-101', 'Cold chain', 'paused', '2027-06-20'),
  ('P-214', 'C-102', 'Depot network', 'paused', '2027-01-15'),
  ('P-215', 'C-103', 'Ward tablets', 'active', '2027-07-16'),
  ('P-216', 'C-104', 'Guest wifi', 'paused', '2027-07-15');

INSERT INTO orders VALUES
  ('O-3001', 'P-201', 'cables', 'shipped', 3798.0),
  ('O-3002', 'P-202', 'routers', 'shipped', 8000.25),
  ('O-3003', 'P-203', 'training', 'delayed', 7177.75),
  ('O-3004', 'P-204', 'cables', 'delivered', 4720.0),
  ('O-3005', 'P-205', 'licences', 'shipped', 5398.75),
  ('O-3006', 'P-206', 'licences', 'shipped', 7018.25),
  ('O-3007', 'P-207', 'spare parts', 'shipped', 2505.0),
  ('O-3008', 'P-208', 'routers', 'shipped', 479.25),
  ('O-3009', 'P-209', 'cables', 'delayed', 8276.0),
  ('O-3010', 'P-210', 'routers', 'delivered', 7630.5),
  ('O-3011', 'P-211', 'installation', 'delivered', 2445.75),
  ('O-3012', 'P-212', 'training', 'delayed', 2208.75),
  ('O-3013', 'P-213', 'training', 'delayed', 3787.5),
  ('O-3014', 'P-214', 'cables', 'processing', 5283.0),
  ('O-3015', 'P-215', 'cables', 'delivered', 3368.75),
  ('O-3016', 'P-216', 'training', 'shipped', 989.75),
  ('O-3017', 'P-201', 'routers', 'delivered', 7534.0),
  ('O-3018', 'P-202', 'licences', 'shipped', 5689.5),
  ('O-3019', 'P-203', 'spare parts', 'processing', 6627.0),
  ('O-3020', 'P-204', 'cables', 'shipped', 1776.25),
  ('O-3021', 'P-205', 'routers', 'delivered', 554.0),
  ('O-3022', 'P-206', 'installation', 'processing', 6389.75),
  ('O-3023', 'P-207', 'installation', 'delayed', 2384.25),
  ('O-3024', 'P-208', 'installation', 'delayed', 9713.75),
  ('O-3025', 'P-209', 'routers', 'delayed', 3295.25),
  ('O-3026', 'P-210', 'sensors', 'delivered', 5392.25),
  ('O-3027', 'P-211', 'routers', 'delivered', 3409.5),
  ('O-3028', 'P-212', 'routers', 'delivered', 6660.25),
  ('O-3029', 'P-213', 'training', 'shipped', 7205.0),
  ('O-3030', 'P-214', 'cables', 'shipped', 2086.5),
  ('O-3031', 'P-215', 'cables', 'processing', 4206.0),
  ('O-3032', 'P-216', 'sensors', 'delayed', 4510.25),
  ('O-3033', 'P-201', 'training', 'delayed', 5107.5),
  ('O-3034', 'P-202', 'installation', 'delivered', 1426.75),
  ('O-3035', 'P-203', 'routers', 'delivered', 8152.75),
  ('O-3036', 'P-204', 'installation', 'shipped', 4891.0),
  ('O-3037', 'P-205', 'routers', 'delivered', 571.5),
  ('O-3038', 'P-206', 'cables', 'processing', 7040.75),
  ('O-3039', 'P-207', 'training', 'delivered', 1290.5),
  ('O-3040', 'P-208', 'cables', 'delivered', 4919.5);

INSERT INTO contracts VALUES
  ('K-501', 'P-201', 'signed', 75300, '2028-10-17'),
  ('K-502', 'P-202', 'signed', 58000, '2028-03-27'),
  ('K-503', 'P-203', 'signed', 88200, '2028-12-17'),
  ('K-504', 'P-204', 'draft', 24500, '2028-01-28'),
  ('K-505', 'P-205', 'signed', 92700, '2028-05-14'),
  ('K-506', 'P-206', 'signed', 82200, '2028-11-15'),
  ('K-507', 'P-207', 'signed', 27800, '2028-12-22'),
  ('K-508', 'P-208', 'signed', 34900, '2028-02-15'),
  ('K-509', 'P-209', 'signed', 76900, '2028-06-14'),
  ('K-510', 'P-210', 'draft', 96400, '2028-12-17'),
  ('K-511', 'P-211', 'signed', 57000, '2028-02-28'),
  ('K-512', 'P-212', 'signed', 63700, '2028-01-28'),
  ('K-513', 'P-213', 'draft', 22400, '2028-10-25'),
  ('K-514', 'P-214', 'signed', 80600, '2028-01-15'),
  ('K-515', 'P-215', 'signed', 30200, '2028-11-16'),
  ('K-516', 'P-216', 'signed', 63600, '2028-12-23');
