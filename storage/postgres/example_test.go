package postgres_test

import (
	"context"
	"database/sql"
	"log"
	"os"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/postgres"
)

// This needs a server and a driver, such as import _ "github.com/jackc/pgx/v5/stdlib".
func Example() {
	ctx := context.Background()
	db, err := sql.Open("pgx", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	store, err := postgres.New(ctx, db, postgres.Options{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := recommender.New(recommender.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.Load(ctx); err != nil {
		log.Fatal(err)
	}
}
