"""What a person does to a task, written once for every interface. One that is refused changes nothing."""
