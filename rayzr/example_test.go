package rayzr_test

import (
	"fmt"
	"log"

	"github.com/gamepak/gamepak/rayzr"
)

func Example() {
	project, err := rayzr.Open("../examples/rayzr")
	if err != nil {
		log.Panic(err)
	}
	defer project.Close()
	scene, err := project.Scene("Harbour")
	if err != nil {
		log.Panic(err)
	}
	for n := range scene.All() {
		if n.Ray != nil {
			fmt.Println(n.Path(), "starts at", n.World().Position, "and reaches", n.Ray.Length)
		}
	}
	// Output: Lighthouse/Beam starts at {820 276} and reaches 520
}

func ExampleScene_Marshal() {
	scene, err := rayzr.ParseScene([]byte(`{"root": {"children": [
  // Keep this one heavy.
  {"name": "Anvil", "position": [10.0, 20.0], "lore": 7}
]}}`))
	if err != nil {
		log.Panic(err)
	}
	scene.Find("Anvil").Position.X += 32
	text, err := scene.Marshal()
	fmt.Println(string(text), err)
	// Output:
	// {"root": {"children": [
	//   // Keep this one heavy.
	//   {"name": "Anvil", "position": [42, 20.0], "lore": 7}
	// ]}} <nil>
}

func ExampleNewScene() {
	ball := rayzr.NewNode(rayzr.DynamicBodyNode, "Ball")
	ball.Position = rayzr.Vec2{X: 100, Y: 50}
	ball.Body.GravityScale = 0.5
	ball.Shapes = append(ball.Shapes, rayzr.NewShape(rayzr.Circle))

	scene := rayzr.NewScene("pitch")
	scene.Add(ball)
	text, err := scene.Marshal()
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(string(text))
	// Output:
	// {
	//   "format": 1,
	//   "name": "pitch",
	//   "root": {
	//     "type": "Node",
	//     "name": "Root",
	//     "children": [
	//       {
	//         "type": "DynamicBodyNode",
	//         "name": "Ball",
	//         "position": [100, 50],
	//         "shapes": [
	//           {
	//             "type": "Circle"
	//           }
	//         ],
	//         "properties": {
	//           "gravityScale": 0.5
	//         }
	//       }
	//     ]
	//   }
	// }
}
