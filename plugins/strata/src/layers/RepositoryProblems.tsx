import { Alert } from '@backstage/ui';
import styles from '../common/common.module.css';
import { useLive } from '../data/queries';

/** A repository that has never been read has no layer to show its problem on. */
export function RepositoryProblems(): JSX.Element {
  const { data } = useLive(['repositories'], api => api.listRepositories());
  return (
    <>
      {data?.items
        .filter(({ problem }) => problem)
        .map(({ url, project, problem }) => (
          <Alert
            key={url}
            status="danger"
            icon
            className={styles.wrap}
            title={`${url} (project ${project})`}
            description={problem}
          />
        ))}
    </>
  );
}
