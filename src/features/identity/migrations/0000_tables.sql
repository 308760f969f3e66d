CREATE TABLE `agent_principals` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`caller_id` text,
	`repository` text,
	`created_at` integer NOT NULL,
	`ended_at` integer,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `agent_principals_caller_id_unique` ON `agent_principals` (`caller_id`);--> statement-breakpoint
CREATE TABLE `identity_tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`principal_id` text NOT NULL,
	`kind` text NOT NULL,
	`hash` text NOT NULL,
	`label` text,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `identity_tokens_hash_unique` ON `identity_tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `knowledge_grants` (
	`principal_id` text NOT NULL,
	`project_id` text NOT NULL,
	`permissions` text NOT NULL,
	PRIMARY KEY(`principal_id`, `project_id`),
	FOREIGN KEY (`project_id`) REFERENCES `knowledge_projects`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE TABLE `knowledge_projects` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`repository` text,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `knowledge_projects_name_unique` ON `knowledge_projects` (`name`);--> statement-breakpoint
CREATE UNIQUE INDEX `knowledge_projects_repository_unique` ON `knowledge_projects` (`repository`);