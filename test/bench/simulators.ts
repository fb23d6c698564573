import { startIlli } from '../../sandbox/illi';
import { startProtheus } from '../../sandbox/protheus';
import { serveParent } from './child';

void serveParent(async (options) => {
  const illi = await startIlli({ record: false, ...options.illi });
  const protheus = await startProtheus({ record: false, ...options.protheus });
  return {
    hello: {
      ILLI_URL: illi.url,
      PROTHEUS_URL: protheus.url,
      PROTHEUS_USER: protheus.user,
      PROTHEUS_PASSWORD: protheus.password,
    },
    answer: () => ({
      illi: illi.stats,
      protheus: protheus.stats,
      doubled: [...protheus.posts.values()].filter((n) => n > 1).length,
    }),
  };
});
