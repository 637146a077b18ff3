// The loader hook for a Node that has only the asynchronous kind.
import { adapted } from "./adapted.cjs";

export const load = async (url, context, next) => adapted(url, await next(url, context));
