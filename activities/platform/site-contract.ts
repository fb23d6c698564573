import { z } from 'zod';

/** How this site's Protheus words its replies and callbacks. */
export const siteContractSetting = z.string().optional();
