CREATE TABLE `direct_ports` (
	`project_id` text NOT NULL,
	`worktree` text NOT NULL,
	`port` integer NOT NULL,
	PRIMARY KEY(`project_id`, `worktree`),
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `preview_names` (
	`repository` text NOT NULL,
	`worktree` text NOT NULL,
	`label` text NOT NULL,
	`name` text NOT NULL,
	PRIMARY KEY(`repository`, `worktree`)
);
--> statement-breakpoint
CREATE TABLE `server_profiles` (
	`name` text PRIMARY KEY NOT NULL,
	`variables` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `sites` (
	`project_id` text PRIMARY KEY NOT NULL,
	`up` integer NOT NULL,
	`active_worktree` text,
	`serving` integer NOT NULL,
	`direct` integer NOT NULL,
	`search_path` text,
	`profile` text,
	`https` text,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
