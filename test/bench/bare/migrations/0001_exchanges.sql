CREATE TABLE exchanges (id TEXT PRIMARY KEY, prompt TEXT, response TEXT);
