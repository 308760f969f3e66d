CREATE TABLE `projects` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`repository` text NOT NULL,
	`dir` text NOT NULL,
	`config_key` text,
	`port` integer NOT NULL,
	`config_port` integer,
	`path` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `projects_name_unique` ON `projects` (`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `projects_port_unique` ON `projects` (`port`);