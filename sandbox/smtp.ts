import { buffer } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { listen, LOOPBACK } from './ports';

export interface Mail {
  at: number;
  /** The envelope's sender and the recipients that were accepted. */
  from: string;
  to: string[];
  /** The whole message, as it came. */
  raw: string;
}

export interface SmtpOptions {
  port?: number;
  onMail?: (mail: Mail) => void;
}

export interface Smtp {
  url: string;
  port: number;
  mails: Mail[];
  /** While on, a message is read and then never answered nor kept. */
  stall: (on?: boolean) => void;
  /** Answers 550 to these recipients from now on. With none, all are accepted again. */
  refuse: (...recipients: string[]) => void;
  close: () => Promise<void>;
}

/** A mail server on loopback that keeps what it gets. It has no TLS, and takes any login or none. */
export async function startSmtp(options: SmtpOptions = {}): Promise<Smtp> {
  const mails: Mail[] = [];
  let stalled = false;
  let refused: string[] = [];

  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    authOptional: true,
    allowInsecureAuth: true,
    closeTimeout: 1,
    onAuth: ({ username }, _session, done) => done(null, { user: username }),
    onRcptTo({ address }, _session, done) {
      done(refused.includes(address) ? Object.assign(new Error('No such mailbox'), { responseCode: 550 }) : null);
    },
    onData(stream, { envelope: { mailFrom, rcptTo } }, done) {
      const keep = (bytes: Buffer) => {
        if (stalled) return;
        const from = mailFrom ? mailFrom.address : '';
        const mail = { at: Date.now(), from, to: rcptTo.map(({ address }) => address), raw: bytes.toString() };
        mails.push(mail);
        options.onMail?.(mail);
        done();
      };
      buffer(stream).then(keep).catch(done);
    },
  });
  // A client that hangs up raises an error, which would end the process.
  server.on('error', () => undefined);

  const port = await listen(server.server, options.port);
  return {
    url: `smtp://${LOOPBACK}:${port}`,
    port,
    mails,
    stall: (on = true) => void (stalled = on),
    refuse: (...recipients) => void (refused = recipients),
    close: () => new Promise((resolve) => server.close(() => resolve())),
  };
}
