/** The limit: an axios loop that stores nothing. Reading LINX is outside its clock. */
import { serviceNamed } from '../../../activities/services/service';
import { serveParent } from '../child';
import { openSteps } from './steps';

void serveParent(async () => {
  const { context, steps } = await openSteps();
  const sent = new Set();
  async function answer({ service }) {
    const contents = [];
    for await (const records of serviceNamed(context.services, service).all(context, null)) {
      for (const { digest, content } of records) if (!sent.has(digest) && sent.add(digest)) contents.push(content);
    }
    const started = performance.now();
    const loop = async () => {
      while (contents.length) await steps.post(service, contents.pop());
    };
    await Promise.all(Array.from({ length: context.settings.ILLI_CONCURRENCY }, loop));
    return { seconds: (performance.now() - started) / 1000 };
  }
  return { answer };
});
