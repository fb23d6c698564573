import { createRequire } from 'node:module';

// The SQLite addon outlives a test file, and would go on throwing the first file's `Error`, which jest does not know.
createRequire(__filename)('better-sqlite3/build/Release/better_sqlite3.node').isInitialized = false;
