// The server has checked the bot's URLs. These checks also cover what users and operators wrote.

const matching = (scheme: RegExp) => (url?: string) => (url && scheme.test(url) ? url : undefined);

export const linkUrl = matching(/^(https?:\/\/|mailto:|tel:)/i);
export const imageUrl = matching(/^(https?:\/\/|data:image\/(png|jpeg|gif|webp);)/i);
export const frameUrl = matching(/^https:\/\//i);
