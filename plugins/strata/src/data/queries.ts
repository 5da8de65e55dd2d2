import { useApi } from '@backstage/core-plugin-api';
import type {
  Page,
  PlanView,
  StrataClient,
} from '@strata/backstage-plugin-strata-common';
import {
  keepPreviousData,
  skipToken,
  useInfiniteQuery,
  useMutation,
  useQuery,
  useQueryClient,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { strataApiRef } from './api';
import { LIVE } from './LiveData';

export function useLive<T>(
  key: unknown[],
  load: (api: StrataClient) => Promise<T>,
): UseQueryResult<T> {
  const api = useApi(strataApiRef);
  return useQuery({ queryKey: [LIVE, ...key], queryFn: () => load(api) });
}

/** The first page, with the items of all that have been loaded. */
export type PagedQuery<P> = UseInfiniteQueryResult<P>;

export function useLivePages<P extends Page<unknown>>(
  key: unknown[],
  load: (api: StrataClient, cursor?: string) => Promise<P>,
): PagedQuery<P> {
  const api = useApi(strataApiRef);
  return useInfiniteQuery({
    queryKey: [LIVE, ...key],
    queryFn: ({ pageParam }) => load(api, pageParam || undefined),
    initialPageParam: '',
    getNextPageParam: page => page.pageInfo.nextCursor,
    select: ({ pages }) => ({
      ...pages[0],
      items: pages.flatMap(page => page.items),
    }),
    placeholderData: keepPreviousData,
  });
}

/** A run's plan never changes, so it is fetched once. */
export function usePlan(runId: string | undefined): UseQueryResult<PlanView> {
  const api = useApi(strataApiRef);
  return useQuery({
    queryKey: ['plan', runId],
    queryFn: runId === undefined ? skipToken : () => api.getPlan(runId),
    staleTime: Infinity,
    structuralSharing: false,
  });
}

/** After a refusal too, the page catches up: that is often why it was refused. */
export function useAction<Input, Result>(
  act: (api: StrataClient, input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const api = useApi(strataApiRef);
  const client = useQueryClient();
  return useMutation({
    mutationFn: (input: Input) => act(api, input),
    onSettled: () => client.invalidateQueries({ queryKey: [LIVE] }),
  });
}
