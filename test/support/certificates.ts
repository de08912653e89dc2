import { certificatesIn } from './openssl.ts';
import { folderWith } from './verdict.ts';

export const certificates = () => certificatesIn(folderWith());
