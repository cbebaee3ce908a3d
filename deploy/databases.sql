-- Runs once, when the volume is new. The image itself makes Errand's database, which has its user's name.
CREATE DATABASE temporal;
CREATE DATABASE temporal_visibility;
