// STEPS sets the work.
package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
)

type row struct {
	ID   int
	Name string
}

func items(answer http.ResponseWriter, _ *http.Request) {
	rows := make([]row, STEPS)
	for n := range rows {
		rows[n] = row{n, fmt.Sprint("row ", n)}
	}
	text, _ := json.Marshal(rows)
	fmt.Fprint(answer, len(text) > 0)
}

func main() {
	http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(items))
}
