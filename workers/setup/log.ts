import pino, { type Logger } from 'pino';
import type { Settings } from '../../activities/platform/settings';

/** How much of the log may wait in memory for a reader that has stopped. */
const MOST_UNWRITTEN_BYTES = 4 * 1024 * 1024;

const ignoreError = () => undefined;

/**
 * JSON lines: on standard output for a worker, on standard error for a command that prints data. Delivery matters more
 * than its log, so a line that a full disk or a full pipe does not take is dropped and counted. pino's own destination
 * would try it for ever.
 */
export function createLog(level: Settings['LOG_LEVEL'], fd: 1 | 2): Logger {
  const stream = fd === 1 ? process.stdout : process.stderr;
  stream.off('error', ignoreError).on('error', ignoreError);
  let dropped = 0;

  function afterWrite(error?: Error | null): void {
    if (error) dropped++;
    else if (dropped && !stream.writableLength) {
      const lines = dropped;
      dropped = 0;
      log.warn({ lines }, 'the log could not be written, and lines were dropped');
    }
  }

  function write(line: string): void {
    if (stream.writableLength > MOST_UNWRITTEN_BYTES) dropped++;
    else stream.write(line, afterWrite);
  }

  const formatters = { level: (label: string) => ({ level: label }) };
  const log = pino({ level, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
  return log;
}
