resource "random_password" "admin" {
  length = 32
}

resource "terraform_data" "instance" {
  input = {
    engine     = "postgres-17"
    size       = "large"
    storage_gb = 250
    password   = random_password.admin.result
  }
}

resource "terraform_data" "replica" {
  input = {
    primary = terraform_data.instance.id
    zone    = "b"
  }
}

output "instance_id" {
  value = terraform_data.instance.id
}

output "admin_password" {
  value     = random_password.admin.result
  sensitive = true
}
