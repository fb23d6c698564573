import type { FastifyPluginAsync } from 'fastify';
import type { Logger } from 'pino';
import type { Linx } from '../../activities/linx/linx';
import type { Callback } from '../../activities/protheus/store-callback';
import type { Settings } from '../../activities/platform/settings';

/** What the server and its routes are given. */
export interface HttpDeps {
  settings: Settings;
  log: Logger;
  linx: Linx;
  /** Called after each commit that wrote a customer. */
  onClienteSaved(): void;
  /** Stores a callback. It is acknowledged only once this resolves. */
  onCallback(callback: Callback): Promise<void>;
  ready(): boolean;
  /** False leaves out the routes that the shops and Protheus call. */
  inbound?: boolean;
  plugins?: FastifyPluginAsync[];
  /** The milliseconds that a client has to send its whole request. */
  requestTimeout?: number;
}
