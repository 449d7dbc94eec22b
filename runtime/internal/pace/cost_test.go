package pace

import "testing"

func TestServersAndContainersKeepThePace(t *testing.T) {
	for action, want := range map[string]Kind{
		"community.mysql.mysql_user": Asks, "community.postgresql.postgresql_query": Asks, "community.postgresql.postgresql_pg_hba": Harmless,
		"community.docker.docker_container": Controls, "community.general.supervisorctl": Controls,
	} {
		if got, _ := Of(action); got != want {
			t.Errorf("%s is of kind %d, want %d", action, got, want)
		}
	}
}
