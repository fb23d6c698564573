import { createTransport, type SendMailOptions } from 'nodemailer';
import { codeOf, WoskError } from '../platform/errors';

export const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/i;

const REASONS: Record<string, string> = {
  EAUTH: 'it refused the user or password',
  EENVELOPE: 'it refused MAIL_FROM or every address in MAIL_TO',
  EMESSAGE: 'it refused the message',
  ETLS: 'it offers no TLS that we can trust',
};

/** A report holds names and documents, so it leaves this host encrypted or not at all. */
export function transportOptions(url: string) {
  const local = LOOPBACK.test(new URL(url).hostname);
  return { url, requireTLS: !local, ignoreTLS: local, disableFileAccess: true, disableUrlAccess: true };
}

/** Sends within one deadline for the whole exchange. Gives the recipients that were refused while others were not. */
export async function sendMail(url: string, timeoutMs: number, mail: SendMailOptions): Promise<string[]> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    return (await createTransport(transportOptions(url)).sendMail({ ...mail, signal })).rejected;
  } catch (error) {
    // The server's own words can quote the message or the login, so only its codes are kept.
    const codes = [codeOf(error), (error as { responseCode?: number }).responseCode].filter(Boolean).join(' ');
    const reason = signal.aborted
      ? 'no answer within SMTP_TIMEOUT'
      : `${REASONS[codeOf(error)] ?? 'the connection failed'} (${codes})`;
    throw new WoskError(`The mail server at SMTP_URL did not take the report: ${reason}.`);
  }
}
