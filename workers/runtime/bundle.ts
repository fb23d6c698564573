/** Run by `npm run build`: bundles the workflows ahead of time, so that a worker starts without webpack. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const WORKFLOW_BUNDLE = join(__dirname, '../../workflow-bundle.js');

async function build(): Promise<void> {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = require.resolve('../../workflows');
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    // Loaded once, and not again for each run. So no module under `workflows/` may keep state of its own.
    preloadModules: [workflowsPath],
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(WORKFLOW_BUNDLE, code);
}

if (require.main === module) void build();
